-- Running GLuaTest suites, through that framework's own entry point and hooks.
local core = MCP.internal

local HOOK = "MCP_Tests"
local SWITCH = SERVER and "gluatest_server_enable" or "gluatest_client_enable"
local LONGEST_CALL = 55
local ORDER = { failed = 1, empty = 2, skipped = 3, passed = 4 }

--- The folders below tests/ that an addon has. Any other name is taken for such a folder itself.
local function projectsOf(addon)
    if addon == nil then return nil end
    local projects = { [string.lower(addon)] = true }
    for _, name in ipairs(select(2, file.Find("addons/" .. addon .. "/lua/tests/*", "MOD")) or {}) do
        projects[string.lower(name)] = true
    end
    return projects
end

local function wantedCases(group, filter)
    local wholeGroup = core.Contains(tostring(group.fileName) .. "\n" .. (group.groupName or ""), filter)
    local cases = {}
    for _, case in ipairs(group.cases) do
        if wholeGroup or core.Contains(tostring(case.name), filter) then cases[#cases + 1] = case end
    end
    return (cases[1] or (wholeGroup and group.includeError)) and cases
end

--- Changes the list that GLuaTest is about to run.
local function narrow(run, groups, args)
    local projects = projectsOf(args.addon)
    run.groups = groups
    for index = #groups, 1, -1 do
        local group = groups[index]
        local project = string.lower(string.match(group.project or "", "^[^/]*"))
        local cases = (not projects or projects[project]) and wantedCases(group, args.filter)
        run.projects[project] = true
        if cases then
            group.cases, run.isOurs[group] = cases, true
        else
            table.remove(groups, index)
        end
    end
end

local function describeCase(result)
    local status = (result.skipped and "skipped") or (result.empty and "empty") or (result.success and "passed")
    local row = { name = result.case.name, group = result.testGroup.groupName, status = status or "failed" }
    core.AddSource(row, result.case.func)
    local failure = result.errInfo or {}
    row.reason = failure.reason and tostring(failure.reason)
    if result.testGroup.includeError then
        row.source, row.line = failure.sourceFile, tonumber(string.match(row.reason or "", "^(%d+):"))
    elseif isstring(failure.sourceFile) and (tonumber(failure.lineNumber) or 0) > 0 then
        -- Lua shortens a long name to "..." and its end.
        local ending = string.match(failure.sourceFile, "^%.%.%.(.+)")
        if not (ending and string.sub(row.source or "", -#ending) == ending) then row.source = failure.sourceFile end
        row.line = failure.lineNumber
    end
    return row
end

local function report(run, elapsed, limit)
    local result = { finished = run.finished, seconds_elapsed = math.Round(elapsed, 2) }
    for status in pairs(ORDER) do
        result[status] = 0
    end
    local position = {}
    for index, row in ipairs(run.rows) do
        result[row.status], position[row] = result[row.status] + 1, index
    end
    table.sort(run.rows, function(a, b)
        if a.status ~= b.status then return ORDER[a.status] < ORDER[b.status] end
        return position[a] < position[b]
    end)
    result.all_passed = run.finished and result.failed == 0 and result.passed > 0
    if not run.finished then
        result.note = "The run has not ended. It is slow, or an error outside a case stopped it: see gmod_errors."
    elseif #run.rows == 0 then
        result.note = "None of the chosen cases runs in this realm."
    end
    return core.SetCapped(result, "cases", run.rows, limit)
end

local function refuseUnlessReady(args)
    if not (istable(GLuaTest) and isfunction(GLuaTest.runAllTests)) then
        core.Unable("gluatest_missing", "GLuaTest is not installed. Put it in the addons folder and restart the game.")
    end
    if GetConVar(SWITCH) and not GetConVar(SWITCH):GetBool() then
        core.Unable("gluatest_disabled", "GLuaTest is off in this realm. Ask the user to run '%s 1'.", SWITCH)
    end
    if core.muted then core.Unable("busy", "Tests are running already. Wait for them to end.") end
    if (args.seconds or 0) > LONGEST_CALL and not args.async then
        core.Refuse("A wait of over %d seconds needs async.", LONGEST_CALL)
    end
end

core.Implement("gmod_run_tests", function(args, ctx)
    refuseUnlessReady(args)
    local run = { projects = {}, isOurs = {}, rows = {}, reported = {}, finished = false }
    local function stop()
        core.muted = false
        for _, event in ipairs({ "RunTestFiles", "LogTestResult", "Finished" }) do
            hook.Remove("GLuaTest_" .. event, HOOK)
        end
    end
    -- Its coloured report would push everything else out of the events. engine_log has it.
    core.muted = true
    ctx.onCancel(stop)
    hook.Add("GLuaTest_RunTestFiles", HOOK, function(groups)
        if not run.groups then narrow(run, groups, args) end
    end)
    hook.Add("GLuaTest_LogTestResult", HOOK, function(result)
        -- A case that waits can fail an expectation and then time out as well.
        if run.isOurs[result.testGroup] and not run.reported[result.case] then
            run.reported[result.case], run.rows[#run.rows + 1] = true, describeCase(result)
        end
    end)
    hook.Add("GLuaTest_Finished", HOOK, function(groups) run.finished = run.finished or groups == run.groups end)
    GLuaTest.runAllTests()
    if next(run.isOurs) == nil then
        local projects = table.GetKeys(run.projects)
        table.sort(projects)
        local known = projects[1] and table.concat(projects, ", ") or "none"
        core.Unable("no_tests", "No test matches. The folders of lua/tests are: %s.", known)
    end
    return core.Await(ctx, { seconds = args.seconds or 30, stop = function() return run.finished end }, function(wait)
        stop()
        return report(run, wait.elapsed, args.limit or 100)
    end)
end)
