-- Running, checking and reloading Lua.
local core = MCP.internal

local LONGEST_WAIT = 30

local function withStack(problem)
    local trace = debug.traceback(tostring(problem), 2)
    -- Below the xpcall there is only this addon.
    return (string.gsub(trace, "\n[^\n]*'xpcall'.*", ""))
end

local function outcome(ok, ...)
    if not ok then return { ok = false, code = "lua_error", error = ... } end
    return core.AddReturns({ ok = true }, ...)
end

function core.RunLua(compiled) return outcome(xpcall(compiled, withStack)) end

core.Implement("lua_run", function(args, ctx)
    local code, condition = core.CodeArg(args, "code"), core.ExpressionArg(args, "wait_until")
    local capture, waits = core.ExpressionArg(args, "capture"), args.wait_seconds or condition
    if capture and not waits then
        core.Refuse("capture needs wait_seconds or wait_until. Otherwise just return the value.")
    end
    local result = core.RunLua(code)
    if not (result.ok and waits) then return result end
    return core.Await(ctx, { seconds = args.wait_seconds or LONGEST_WAIT, stop = condition }, function(wait)
        if wait.error then return { ok = false, code = "lua_error", error = wait.error } end
        result = capture and core.RunLua(capture) or result
        result.reason = (wait.reason == "stop" and "until") or (condition and "timeout") or "duration"
        result.waited, result.seconds_elapsed = true, math.Round(wait.elapsed, 3)
        return result
    end)
end)

local function readSource(path)
    local source = file.Read(path, "LUA") or core.Unable("file_not_found", "Cannot read '%s'. Is it locked?", path)
    -- Editors on Windows put a byte order mark first.
    return (string.gsub(source, "^\239\187\191", ""))
end

core.Implement("gmod_check_lua", function(args)
    local path = core.ExactlyOne(args, "code", "path") == "path" and core.LuaPathArg(args, "path") or nil
    local compiled = CompileString(path and readSource(path) or args.code, "checked", false)
    if not isstring(compiled) then return { valid = true, path = path } end
    local line, problem = string.match(compiled, ":(%d+): (.*)")
    return { valid = false, path = path, line = tonumber(line), problem = problem or compiled }
end)

--- The engine copies a class's fields into each entity as it spawns, so the live ones need the changes too.
local function updateInstances(class, before, definition)
    for _, entity in ipairs(ents.FindByClass(class)) do
        for key, value in pairs(definition) do
            if before[key] ~= value then entity[key] = value end
        end
    end
end

core.Implement("reload_file", function(args)
    local path = core.LuaPathArg(args, "path")
    local stored = args.ent_class
        and (
            scripted_ents.GetStored(args.ent_class)
            or core.Refuse("No scripted entity has the class '%s'.", args.ent_class)
        )
    -- include() reports an error without raising it, so the file is compiled here first.
    local compiled = CompileString(readSource(path), path, false)
    if isstring(compiled) then core.Unable("syntax_error", "%s", compiled) end

    local outerClass, before, errorsBefore = ENT, {}, MCPWatch.total
    if stored then
        ENT = stored.t
        for key, value in pairs(stored.t) do
            before[key] = value
        end
    end
    local result = core.RunLua(args.force_compile and compiled or function() return include(path) end)
    ENT = outerClass
    if stored then updateInstances(args.ent_class, before, stored.t) end
    if result.ok and MCPWatch.total > errorsBefore then
        result = { ok = false, code = "lua_error", error = "The file raised an error: see warnings, or gmod_errors." }
    end
    result.path, result.reloaded, result.ent_class = path, result.ok, args.ent_class
    result.force_compile = args.force_compile == true
    return result
end)
