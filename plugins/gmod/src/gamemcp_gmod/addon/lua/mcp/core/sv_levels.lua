-- Changing the map, for a host's request or for the second stage of its launch.
local core, kept = MCP.internal, MCP.kept

local INTENT, MARKER = "mcp/launch_intent.json", "mcp/level_change.json"
local CHANGE_SECONDS = 20

--- These names go into console commands.
local function isPlainName(name)
    return isstring(name)
        and #name <= 96
        and string.find(name, "^[%w_$][%w_$.-]*$") ~= nil
        and not string.find(name, "..", 1, true)
end

local function problemWith(map, mode)
    if not isPlainName(map) or (mode ~= nil and not isPlainName(mode)) then
        return "A map's or gamemode's name may have only letters, digits and _ - . $"
    end
    if not file.Exists("maps/" .. map .. ".bsp", "GAME") then
        return "There is no map '" .. map .. "'. List them with file_find_sv and the pattern maps/*.bsp."
    end
    local known = {}
    for _, installed in ipairs(engine.GetGamemodes()) do
        if mode == nil or installed.name == string.lower(mode) then return nil end
        known[#known + 1] = installed.name
    end
    return mode and "There is no gamemode '" .. mode .. "'. Installed: " .. table.concat(known, ", ") .. "."
end

local function changeLevel(map, mode, command)
    kept.levelError, kept.changingSince = nil, SysTime()
    file.Write(MARKER, core.json.Encode({ target_map = map }))
    MsgN("[MCP] map transition to " .. map)
    if mode then game.ConsoleCommand("gamemode " .. mode .. "\n") end
    game.ConsoleCommand(command .. " " .. map .. "\n")
end

function core.IsLoading() return not kept.worldReady or kept.intent ~= nil or kept.changingSince ~= nil end

core.Control("_changelevel", false, function(args)
    local map = isstring(args.map) and string.gsub(args.map, "%.bsp$", "")
    local problem = problemWith(map, args.gamemode)
    if problem then core.Refuse("%s", problem) end
    local others = #player.GetHumans() + player.GetCountConnecting() - (core.HostPlayer() and 1 or 0)
    -- `map` disconnects them. `changelevel` takes what they have built, and drops those who lack the map.
    if others > 0 then core.Require("world_control", "Changing the map while other people are playing") end
    local command = (args.gamemode or args.hard_reset) and "map" or "changelevel"
    kept.intent = nil
    changeLevel(map, args.gamemode, command)
    return { ok = true, map = map, command = command }
end)

local function followIntent()
    local map, mode = kept.intent.target_map, kept.intent.target_gamemode
    kept.intent, kept.levelError = nil, problemWith(map, mode)
    -- Even for the map that is loaded: models that were missing at first stay missing until it loads again.
    if not kept.levelError then changeLevel(map, mode, "map") end
end

if kept.generation == 1 then
    local text = file.Read(INTENT, "DATA")
    file.Delete(INTENT)
    kept.intent = text and not game.IsDedicated() and core.json.Decode(text) or nil
end

core.Listen("workshop_mounted", function() kept.workshopMounted = true end)

function core.onPulse.levels(now)
    -- The first frame comes after InitPostEntity, where another addon's error could keep a hook of ours from running.
    if not kept.worldReady then
        kept.worldReady = now
        file.Delete(MARKER)
    end
    if kept.intent then
        local patience = tonumber(kept.intent.max_wait_seconds) or 60
        if kept.workshopMounted or now - kept.worldReady >= patience then followIntent() end
    elseif kept.changingSince and now - kept.changingSince > CHANGE_SECONDS then
        kept.changingSince, kept.levelError = nil, "The engine did not change the map. See engine_log."
        file.Delete(MARKER)
    end
end
