-- Running the caller's Lua.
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
