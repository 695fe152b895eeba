-- Collecting, listing and cancelling calls made with `async`.
local core = MCP.internal

local DEFAULT_WAIT = 40

local function describe(job)
    local now = SysTime()
    return {
        job_id = job.id,
        tool = job.call.tool.id,
        status = job.status,
        elapsed = math.Round(now - job.call.started, 2),
        finished_ago = job.finished and math.Round(now - job.finished, 2),
        collectable = job.status == "finished",
    }
end

local function oldestFirst()
    local jobs = {}
    for _, job in pairs(core.jobs) do
        jobs[#jobs + 1] = job
    end
    table.sort(jobs, function(a, b) return a.number < b.number end)
    return jobs
end

core.Implement("job_collect", function(args, ctx)
    local job = core.JobArg(args)
    local function collect()
        -- Another caller may have been waiting for it too.
        core.JobArg(args)
        if job.status == "armed" then return table.Merge(describe(job), { status = "pending" }) end
        if not args._keep then core.jobs[job.id] = nil end
        if job.status == "cancelled" then return describe(job) end
        job.result.ok = job.result.ok == true
        return job.result
    end
    if job.status ~= "armed" or args.wait == 0 then return collect() end
    return core.Await(ctx, { seconds = args.wait or DEFAULT_WAIT, stop = function() return job.finished end }, collect)
end)

core.Implement("job_cancel", function(args)
    local one = core.ExactlyOne(args, "job_id", "all") == "job_id" and core.JobArg(args)
    local cancelled = {}
    for _, job in ipairs(one and { one } or oldestFirst()) do
        if job.status == "armed" then
            job.cancelled = true
            core.Interrupt(job.call, "The job was cancelled.")
            cancelled[#cancelled + 1] = job.id
        end
    end
    return one and { job_id = one.id, status = one.status } or { cancelled = cancelled, count = #cancelled }
end)

core.Implement("job_list", function(args)
    if args.job_id then return { job = describe(core.JobArg(args)) } end
    local rows = {}
    for index, job in ipairs(oldestFirst()) do
        rows[index] = describe(job)
    end
    return { count = #rows, jobs = rows }
end)
