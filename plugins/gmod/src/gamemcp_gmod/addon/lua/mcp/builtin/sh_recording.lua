-- The recording tools, but for the client's on-screen recorder.
local core = MCP.internal

local DEFAULT_WAIT = 40

core.Implement("debug_record", function(args, ctx)
    local recorder, trigger, handle = core.NewRecorder(args), core.ProbeArg(args, "trigger"), core.NewHandle("debug")
    local function stop()
        core.probes[handle] = nil
        recorder:Detach()
    end
    core.probes[handle] = function()
        recorder.reason = "cleared"
        stop()
    end
    ctx.onCancel(stop)
    recorder:Attach(handle)
    if not recorder.reason then recorder:Try(trigger) end
    return core.Await(ctx, { seconds = args.seconds, stop = function() return recorder.reason end }, function(wait)
        stop()
        local report = recorder:Report()
        report.seconds_elapsed = math.Round(wait.elapsed, 3)
        if report.error then
            report.ok, report.code = false, "lua_error"
        end
        return report
    end)
end)

core.Implement("debug_record_read", function(args, ctx)
    local field = core.ExactlyOne(args, "handle", "link_id")
    local take = core.FindTake(field, args[field])
        or core.Refuse(
            "This realm has no recorder with the %s '%s'. Arm one with debug_record_interactive.",
            field,
            args[field]
        )
    if take:IsOver() or args.wait == 0 then return take:Describe() end
    local waiting = { seconds = args.wait or DEFAULT_WAIT, stop = function() return take:IsOver() end }
    return core.Await(ctx, waiting, function() return take:Describe() end)
end)

core.Implement("debug_clear", function()
    local handles = core.ClearProbes()
    return { removed_count = #handles, removed = handles }
end)

if SERVER then
    core.Implement("debug_record_interactive", function(args)
        local take = core.NewTake(args, core.NewRecorder(args))
        return { handle = take.handle, link_id = take.link_id, status = "armed", hook = args.hook }
    end)

    -- The client says only when. What runs was given to the server, through its own gate.
    core.Listen("take", function(cue)
        local take = cue.link_id and core.FindTake("link_id", cue.link_id)
        if not take then return end
        if cue.phase == "cancelled" then
            take:Cancel()
        elseif cue.phase == "countdown" then
            take:Begin(math.Clamp(tonumber(cue.countdown) or 0, 0, 30))
        elseif cue.phase == "done" then
            take:Accept()
        end
    end, function(sender) return core.SpeaksFor(sender, "debug_record_interactive", 3600) end)
end
