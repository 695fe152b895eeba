-- Keeps the server simulating while tools may need it, and puts the user's settings back afterwards.
local core = MCP.internal

local held, nextLook = {}, 0

--- Sets a convar when `wanted` becomes true. If the user sets it back meanwhile, that stands.
local function hold(name, value, wanted)
    local convar = GetConVar(name)
    if not convar or IsConCommandBlocked(name) or wanted == (held[name] ~= nil) then return end
    if wanted then
        held[name] = convar:GetString()
        RunConsoleCommand(name, value)
    else
        if convar:GetString() == value then RunConsoleCommand(name, held[name]) end
        held[name] = nil
    end
end

local function holdAll(enabled)
    -- A paused game may run no server Lua at all, so this cannot wait for a host's first call.
    hold("sv_pause_sp", "0", enabled and game.SinglePlayer())
    hold("sv_hibernate_think", "1", enabled and game.IsDedicated() and core.IsHostActive())
end

function core.onPulse.awake(now)
    if now < nextLook then return end
    nextLook = now + 0.1
    holdAll(core.IsEnabled())
end

function core.cleanups.awake() holdAll(false) end
