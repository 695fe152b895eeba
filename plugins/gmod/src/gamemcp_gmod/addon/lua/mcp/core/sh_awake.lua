-- Keeps the server simulating while a host is active, and puts the user's setting back afterwards.
local core = MCP.internal

-- On disk, because either realm may make the change, and another addon's error can rob us of the ShutDown hook.
local NOTE, NOTE_VERSION = "mcp/held_setting.json", 1
-- Time for a server that a client has just woken to find the request that it was woken for.
local WAKING_SECONDS = 2

local name, value, purpose
if game.SinglePlayer() then
    name, value, purpose = "sv_pause_sp", "0", "the menu does not pause the game"
elseif SERVER and game.IsDedicated() then
    name, value, purpose = "sv_hibernate_think", "1", "the server runs while it is empty"
end
local convar = name and not IsConCommandBlocked(name) and GetConVar(name)
if not convar then return end

local function readNote()
    local note = core.json.Decode(file.Read(NOTE, "DATA") or "")
    return note and note.version == NOTE_VERSION and note.name == name and tonumber(note.before) and note or nil
end

local function hold()
    if convar:GetString() == value then return end
    local note = { version = NOTE_VERSION, name = name, before = convar:GetString(), at = os.time() }
    file.Write(NOTE, core.json.Encode(note))
    RunConsoleCommand(name, value)
    MsgN(string.format("[MCP] Set %s %s while an assistant is at work, so %s.", name, value, purpose))
end

if SERVER then
    local holding, nextLook = false, 0

    --- If the user has set it back meanwhile, that stands.
    local function release(note)
        if not note then return end
        file.Delete(NOTE)
        if convar:GetString() ~= value then return end
        RunConsoleCommand(name, note.before)
        MsgN(string.format("[MCP] Put %s back to %s.", name, note.before))
    end

    function core.HeldSetting() return holding and readNote() and name .. " " .. value or nil end

    function core.onPulse.awake(now)
        local wanted = core.IsHostActive() and core.IsEnabled()
        if wanted ~= holding then
            holding = wanted
            if wanted then return hold() end
            release(readNote())
        elseif not wanted and now >= nextLook then
            local note = (nextLook == 0 or convar:GetString() == value) and readNote()
            nextLook = now + 1
            if note and os.time() - (tonumber(note.at) or 0) >= WAKING_SECONDS then release(note) end
        end
    end

    function core.cleanups.awake() release(readNote()) end
end

if CLIENT then
    local nextLook, waiting = 0, nil

    -- A paused game may run no server Lua at all. The client still draws, so it looks for a request left waiting.
    function core.onPulse.awake(now)
        if now < nextLook then return end
        local earlier = waiting
        nextLook = now + 0.2
        waiting = gui.IsGameUIVisible() and core.IsEnabled() and (file.Find("mcp/server/in/*.json", "DATA") or {})[1]
        if not waiting or waiting ~= earlier then return end
        hold()
        -- The setting may count only as the menu opens.
        if not IsConCommandBlocked("unpause") then RunConsoleCommand("unpause") end
        waiting = nil
    end
end
