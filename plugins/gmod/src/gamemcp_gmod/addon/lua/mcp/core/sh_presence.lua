-- Whether the addon does any work in this realm. On the machine of a player who has only joined the game, a guest, it
-- wraps nothing and runs on no frame, unless they have opted in and a host has then called on them.
local core = MCP.internal

local awake = false

function core.SetAwake(wanted)
    awake = wanted
    MCPWatch.SetNotingTimers(wanted)
    core.SetOverhearing(wanted)
    core.SetPulsing(wanted)
end

core.SetAwake(MCPWatch.hosting)

if CLIENT then
    --- False until the engine can say whether this player hosts the game.
    function core.SettleRole()
        if not IsValid(LocalPlayer()) then return false end
        timer.Remove("MCP_Role")
        MCPWatch.hosting = LocalPlayer():IsListenServerHost()
        local wanted = MCPWatch.hosting or (awake and core.IsEnabled())
        if wanted ~= awake then core.SetAwake(wanted) end
        return true
    end

    timer.Create("MCP_Role", 0.1, 0, core.SettleRole)

    function core.onPulse.presence()
        if MCPWatch.hosting or core.IsEnabled() then return end
        core.EndAllWork("The player, or the server, turned MCP off.")
        core.SetAwake(false)
    end
end
