-- Checking and reloading Lua files.
local core = MCP.internal

local MAX_LISTED = 100
-- Where the game keeps its own code. Addons put files of their own in some of these too.
local GAME_FOLDERS = { "derma/", "drive/", "matproxy/", "menu/", "postprocess/", "skins/", "vgui/" }
local GAME_AUTORUN = {
    "base_npcs",
    "base_vehicles",
    "developer_functions",
    "game_hl2",
    "menubar",
    "properties",
    "utilities_menu",
    "client/demo_recording",
    "client/gm_demo",
    "server/admin_functions",
    "server/sensorbones",
}
local GAME_GAMEMODES = { base = true, sandbox = true, terrortown = true }

local function startsWithAny(path, prefix, starts)
    for _, start in ipairs(starts) do
        if string.sub(path, 1, #prefix + #start) == prefix .. start then return true end
    end
    return false
end

--- Running one of these again empties what it keeps: every hook, command, timer or panel class of every addon.
local function isGamesOwn(path)
    path = string.lower(path)
    if string.find(path, "^includes/") then return true end
    if GAME_GAMEMODES[string.match(path, "^[^/]+")] then return file.Exists("gamemodes/" .. path, "MOD") end
    if string.find(path, "^weapons/gmod_tool/") and not string.find(path, "/stools/") then return true end
    local inItsPlace = startsWithAny(path, "", GAME_FOLDERS) or startsWithAny(path, "autorun/", GAME_AUTORUN)
    return inItsPlace and file.Exists("lua/" .. path, "MOD")
end

local function checkSyntax(path)
    local compiled = core.CompileSource(path)
    if isstring(compiled) then core.Unable("syntax_error", "%s", compiled) end
end

--- Refuses, before anything has run, a file that may not or cannot be reloaded.
local function prepare(path, unit)
    if not unit.entry or not core.HasSource(unit.entry) then
        core.Unable("wrong_realm", "The %s loads nothing of the %s '%s'.", MCP.util.RealmName(), unit.kind, path)
    end
    if isGamesOwn(path) or isGamesOwn(unit.entry) then
        core.RequireUnsafe("Running the game's own " .. path .. " again, which can wipe what addons registered,")
    end
    checkSyntax(path)
    checkSyntax(unit.entry)
    return unit
end

local function newRun() return { files = {}, stale = {}, failed = false, cursor = core.ErrorCursor() } end

local function describeRun(result, run)
    result.errors_since = run.cursor
    if run.stale[1] then
        result.maybe_stale = run.stale
        result.note = "The files in maybe_stale ran as this player downloaded them. They must reconnect for newer ones."
    end
    return core.SetCapped(result, "files", run.files, MAX_LISTED)
end

local function ran(run, path)
    for _, each in ipairs(run.files) do
        if string.lower(each) == string.lower(path) then return true end
    end
    return false
end

local function refuseStale(path)
    core.Unable(
        "stale_copy",
        "The %s reads another copy of %s: another addon has a file of that name, or a player downloaded it on joining "
            .. "and it is not known to be meant for clients.",
        MCP.util.RealmName(),
        path
    )
end

core.Implement("gmod_check_lua", function(args)
    local path = core.ExactlyOne(args, "code", "path") == "path" and core.LuaPathArg(args, "path") or nil
    if path and not select(2, core.ReadSource(path)) then refuseStale(path) end
    local compiled = path and core.CompileSource(path) or CompileString(args.code, "checked", false)
    if not isstring(compiled) then return { valid = true, path = path } end
    local line, problem = string.match(compiled, ":(%d+): (.*)")
    return { valid = false, path = path, line = tonumber(line), problem = problem or compiled }
end)

core.Implement("reload_file", function(args)
    local path = core.LuaPathArg(args, "path")
    local stored = args.ent_class
        and (
            scripted_ents.GetStored(args.ent_class)
            or core.Refuse("No scripted entity has the class '%s'.", args.ent_class)
        )
    local unit = prepare(path, stored and { kind = "entity", entry = path } or core.FileKind(path))
    if not select(2, core.ReadSource(path)) then refuseStale(path) end
    local fresh = CLIENT or args.force_compile == true or unit.entry ~= path

    local run, result = newRun(), {}
    local function load()
        local errorsBefore = MCPWatch.total
        if fresh then
            core.AddReturns(result, core.RunSource(unit.entry, run))
        else
            run.files[1] = path
            core.AddReturns(result, include(path))
            -- It reports an error without raising it.
            run.failed = MCPWatch.total > errorsBefore
        end
        return not run.failed
    end
    if stored then
        core.LoadIntoEntity(args.ent_class, stored.t, load)
    else
        core.LoadKind(unit, load)
    end
    if run.failed then
        result.code, result.error = "lua_error", "The file raised an error: see warnings, or gmod_errors."
    elseif not ran(run, path) then
        result.code = "wrong_realm"
        result.error = unit.entry .. " was reloaded, but in this realm it does not include " .. path .. "."
    end
    result.ok, result.reloaded = result.error == nil, result.error == nil
    result.path, result.kind, result.ent_class, result.force_compile = path, unit.kind, args.ent_class, fresh
    return describeRun(result, run)
end)

-- Behind gmod_reload. It runs `paths` within one frame, once each file of `checksums` is as the host read it.
core.Control("_reload_files", false, function(args)
    local units, missing, seen = {}, {}, {}
    for path, checksum in SortedPairs(args.checksums or {}) do
        if SERVER or core.HasSource(path) then
            path = core.LuaPathArg({ path = path }, "path")
            if util.CRC(core.ReadSource(path) or "") ~= checksum then refuseStale(path) end
            checkSyntax(path)
        end
    end
    for _, path in ipairs(args.paths or {}) do
        if CLIENT and not core.HasSource(path) then
            missing[#missing + 1] = path
        else
            path = core.LuaPathArg({ path = path }, "path")
            local unit = prepare(path, core.FileKind(path))
            if not seen[unit.entry] then units[#units + 1] = unit end
            seen[unit.entry] = true
        end
    end
    local run, failed = newRun(), {}
    for _, unit in ipairs(units) do
        run.failed = false
        local ok, problem = pcall(core.LoadKind, unit, function()
            core.RunSource(unit.entry, run)
            return not run.failed
        end)
        if not ok and not run.files[1] then error(problem, 0) end
        if not ok then ErrorNoHalt(unit.entry .. ": " .. tostring(istable(problem) and problem.refusal or problem)) end
        if run.failed or not ok then failed[#failed + 1] = unit.entry end
    end
    local result = { ok = true, file_count = #run.files }
    result.skipped = args.edited and not ran(run, args.edited) and args.edited or nil
    result.failed, result.not_sent = failed[1] and failed, missing[1] and missing
    return describeRun(result, run)
end)
