-- A stand-in for GLuaTest: its entry point, its hooks and the shapes that they pass. Cases run from timers.
CreateConVar(SERVER and "gluatest_server_enable" or "gluatest_client_enable", SERVER and "1" or "0")
GLuaTest = {}

local function loadGroup(project, name)
    local path = "tests/" .. project .. "/" .. name
    local compiled = CompileString(file.Read(path, "LUA"), "lua/" .. path, false)
    local group = isfunction(compiled) and compiled() or { groupName = name, cases = {} }
    if isstring(compiled) then
        group.includeError = { reason = string.match(compiled, ":(.*)"), sourceFile = path, lineNumber = -1 }
    end
    group.project, group.fileName = project, name
    return group
end

local function runGroup(group)
    local function report(case, result)
        result.case, result.testGroup = case, group
        MsgC(color_white, "a line of GLuaTest's own report\n")
        hook.Run("GLuaTest_LogTestResult", result)
    end
    local function failure(reason)
        local info = debug.getinfo(3, "Sl")
        return { reason = reason, sourceFile = info.short_src, lineNumber = info.currentline }
    end
    if group.includeError then
        local case = { name = "Failed to include file", func = print }
        return report(case, { success = false, errInfo = group.includeError })
    end
    -- An error here stops the whole run.
    if group.beforeAll then group.beforeAll() end
    for _, case in ipairs(group.cases) do
        local ok, errInfo = xpcall(case.skip and tostring or case.func, failure, 1)
        report(case, case.skip and { skipped = true } or { success = ok, errInfo = not ok and errInfo or nil })
    end
end

function GLuaTest.runAllTests()
    local groups = {}
    for _, project in ipairs(select(2, file.Find("tests/*", "LUA"))) do
        for _, name in ipairs(file.Find("tests/" .. project .. "/*.lua", "LUA")) do
            groups[#groups + 1] = loadGroup(project, name)
        end
    end
    hook.Run("GLuaTest_RunTestFiles", groups)
    timer.Simple(0, function()
        for _, group in ipairs(groups) do
            runGroup(group)
        end
        hook.Run("GLuaTest_Finished", groups)
    end)
end
