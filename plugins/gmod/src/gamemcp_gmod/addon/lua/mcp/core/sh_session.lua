-- What hosts ask of the bridge itself: is it there, what has gone wrong, and start again.
local core, kept = MCP.internal, MCP.kept

local function control(id, ungated, handler)
    core.controls[id] = { id = id, ungated = ungated, handler = handler }
    return core.controls[id]
end
core.Control = control

control("_ping", true, function()
    local capabilities = core.json.Object()
    for id, capability in pairs(core.capabilities) do
        capabilities[id] = capability.convar:GetBool()
    end
    local answer = {
        ok = true,
        enabled = core.IsEnabled(),
        realm = MCP.util.RealmName(),
        map = game.GetMap(),
        maxplayers = game.MaxPlayers(),
        singleplayer = game.SinglePlayer(),
        generation = kept.generation,
        boot_id = core.bridge.bootId,
        shared_files = true,
        bootstrap_pending = SERVER and core.IsLoading(),
        bootstrap_error = kept.levelError,
        capabilities = capabilities,
    }
    if CLIENT then answer.has_focus = (kept.realHasFocus or system.HasFocus)() end
    if SERVER then
        local guests = core.Guests()
        answer.guests, answer.held_setting = guests[1] and guests, core.HeldSetting and core.HeldSetting()
    end
    return answer
end)

function MCP.Reload()
    local host = SERVER and core.HostPlayer()
    include("autorun/mcp.lua")
    if host then core.Send("reload", {}, host) end
end

control("_reload", true, function()
    core.After(0, MCP.Reload)
    return { ok = true, reloading = true, generation = kept.generation }
end)

if CLIENT then core.Listen("reload", MCP.Reload) end
if SERVER then
    concommand.Add("mcp_reload", function(caller)
        if not IsValid(caller) or caller:IsListenServerHost() then MCP.Reload() end
    end, nil, "Reload the MCP addon and its tool files.")
end

local function placeOf(entry)
    local source, line = string.match(entry.message, "([^%s:]+%.lua):(%d+):")
    -- A folder name may have spaces, which only the stack shows for certain.
    for _, frame in ipairs(entry.stack) do
        local named = isstring(frame.source) and frame.source ~= "[C]"
        if named and not source then return frame.source, frame.line end
        if named and string.sub(frame.source, -#source) == source then return frame.source, tonumber(line) end
    end
    return string.match(entry.message, "^([^:]+%.lua):%d+:") or source, tonumber(line)
end

local function mentions(entry, text)
    for _, frame in ipairs(entry.stack) do
        if core.Contains(tostring(frame.source), text) then return true end
    end
    return core.Contains(entry.message, text)
end

--- The count starts again with each map, so a cursor also names the Lua state.
function core.ErrorCursor()
    kept.stateId = kept.stateId or string.format("%x-%x", os.time(), math.floor(SysTime() * 1e6) % 0x7FFFFFFF)
    return kept.stateId .. ":" .. MCPWatch.total
end

control("_errors", false, function(args)
    local cursor, now, errors, forgotten = core.ErrorCursor(), SysTime(), {}, 0
    local state, serial = string.match(args.since or "", "^(.*):(%d+)$")
    local since = state == kept.stateId and tonumber(serial) or 0
    for _, log in ipairs(args.logs or { "own" }) do
        forgotten = forgotten + MCPWatch[log].forgotten
        for _, entry in pairs(MCPWatch[log].errors) do
            if entry.serial > since and mentions(entry, args.filter) then
                local row = { message = entry.message, count = entry.count, stack = entry.stack, addon = entry.addon }
                row.source, row.line = placeOf(entry)
                row.first_seconds_ago, row.last_seconds_ago =
                    math.Round(now - entry.first, 2), math.Round(now - entry.last, 2)
                row.player, row.seen_before = entry.player, entry.firstSerial <= since or nil
                errors[#errors + 1] = row
            end
        end
    end
    return { ok = true, errors = errors, forgotten = forgotten, cursor = cursor }
end)
