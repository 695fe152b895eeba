-- The one path that every call takes: the gate, the handler, and exactly one answer.
local core = MCP.internal

local DEFERRED = {}
local LONGEST_CALL = 65
local LONGEST_JOB = 3600

-- The bridge's own functions, which are not in the manifest.
core.controls = core.controls or {}
core.openCalls = core.openCalls or {}

local function failure(problem)
    if istable(problem) and problem.refusal then
        return { ok = false, error = problem.refusal, code = problem.code, executed = false }
    end
    return { ok = false, error = "handler error: " .. tostring(problem) }
end

local function finish(call, result)
    if call.done then return end
    call.done, core.openCalls[call] = true, nil
    -- Copied now: a job's result must not change, or point at removed entities, by the time it is collected.
    local ok, fields = pcall(core.SerializeFields, result)
    if not istable(result) then
        fields = failure("the handler gave " .. type(result) .. " instead of a table")
    elseif not ok then
        fields = failure(fields)
    end
    call.deliver(core.AddOutput(fields, call.output))
end

--- Ends a call that its handler has not, undoing whatever it had set up.
local function abort(call, result)
    if call.done then return end
    finish(call, result)
    for _, undo in ipairs(call.undos) do
        ProtectedCall(undo)
    end
end

function core.Interrupt(call, reason)
    abort(call, { ok = false, code = "interrupted", executed = "unknown", error = reason .. " It was cut short." })
end

local function contextOf(call, session)
    return {
        deferred = DEFERRED,
        session = session,
        respond = function(result) finish(call, result) end,
        onCancel = function(undo) call.undos[#call.undos + 1] = undo end,
    }
end

--- Runs a function, and calls `deliver(result)` once: now, or when the handler responds.
function core.Dispatch(id, args, session, deliver)
    local tool = core.controls[id] or core.functions[id]
    local objection = core.Objection(tool or {}, args) or (not tool and "unknown function: " .. tostring(id))
    if objection then return deliver({ ok = false, error = objection }) end

    local call = { tool = tool, args = args, deliver = deliver, output = core.NewOutput(), undos = {} }
    call.started, call.seconds = SysTime(), tool.longest or LONGEST_CALL
    call.fail = function(problem) abort(call, failure(problem)) end
    local asJob = tool.asyncable and args.async == true
    local ok, result = core.Within(call, function()
        if asJob then core.CheckRoomForJob() end
        return tool.handler(args, contextOf(call, session))
    end)
    if not ok then
        call.fail(result)
    elseif result ~= DEFERRED then
        finish(call, result)
    elseif not call.done then
        core.openCalls[call] = true
        if asJob then
            call.seconds = LONGEST_JOB
            deliver(core.StartJob(call))
        end
    end
end

function core.onPulse.calls(now)
    if next(core.openCalls) == nil then return end
    for _, call in ipairs(table.GetKeys(core.openCalls)) do
        if core.Objection(call.tool, call.args) then
            core.Interrupt(call, "The user turned off a switch that it needs.")
        elseif now - call.started > call.seconds then
            core.Interrupt(call, "The tool never answered.")
        end
    end
end
