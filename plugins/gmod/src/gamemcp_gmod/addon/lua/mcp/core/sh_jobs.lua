-- Calls made with `async`, whose results wait here.
local core, kept = MCP.internal, MCP.kept

local KEEP_SECONDS = 300
local MAX_JOBS = 1000

core.jobs = core.jobs or {}

function core.CheckRoomForJob()
    if table.Count(core.jobs) < MAX_JOBS then return end
    -- A cancelled job has no result to lose.
    for id, job in pairs(core.jobs) do
        if job.status == "cancelled" then
            core.jobs[id] = nil
            return
        end
    end
    core.Unable("too_many_jobs", "%d jobs are waiting. Collect or cancel some first.", MAX_JOBS)
end

--- Turns a call that is under way into a job, and gives the answer that says so.
function core.StartJob(call)
    kept.lastJob = (kept.lastJob or 0) + 1
    local job = { id = "mcp_job_" .. kept.lastJob, number = kept.lastJob, call = call, status = "armed" }
    core.jobs[job.id] = job
    call.deliver = function(result)
        job.status, job.result, job.finished = job.cancelled and "cancelled" or "finished", result, SysTime()
        core.RecordEvent("job", job.id .. " " .. job.status, { job_id = job.id, tool = call.tool.id })
        core.After(KEEP_SECONDS, function() core.jobs[job.id] = nil end)
    end
    return { ok = true, job_id = job.id, status = "armed", tool = call.tool.id }
end

function core.JobArg(args)
    return core.jobs[args.job_id]
        or core.Unable(
            "job_not_found",
            "The %s has no job '%s'. It was collected, is over %d s old, or is from another realm or map.",
            MCP.util.RealmName(),
            tostring(args.job_id),
            KEEP_SECONDS
        )
end
