-- The on-screen recorder, which the user starts, performs for, and keeps or retries.
local core = MCP.internal

local MAX_FLAGGED = 100
local FLAG_LIMITS = { max_depth = 4, max_nodes = 100 }
local RED, BACKDROP = Color(255, 70, 70), Color(0, 0, 0, 190)

local function drawBanner(take)
    local left, middle = math.max(0, take.phaseEnds - SysTime()), ScrW() / 2
    local lines
    if take.phase == "countdown" then
        lines = { string.format("Recording in %d", math.ceil(left)), take.instructions }
    else
        local latest = take.recorder and take.recorder.latest
        lines = { string.format("REC  %.1f s", left), take.readout or (latest and core.json.Encode(latest.v)) }
        if take.flags > 0 then lines[#lines + 1] = "flags: " .. take.flags end
    end
    draw.RoundedBox(8, middle - 320, 40, 640, 16 + 36 * #lines, BACKDROP)
    for index, line in ipairs(lines) do
        local color = (index == 1 and take.phase == "recording") and RED or color_white
        draw.SimpleText(
            string.sub(line, 1, 80),
            index == 1 and "DermaLarge" or "Trebuchet24",
            middle,
            12 + 36 * index,
            color,
            TEXT_ALIGN_CENTER,
            TEXT_ALIGN_TOP
        )
    end
end

local function askToStart(take)
    take.dialog = Derma_Query(
        take.instructions or "Press Start when you are ready.",
        take.title,
        "Start",
        function() take:Begin(take.countdown) end,
        "Cancel",
        function() take:Cancel() end
    )
end

local function askToKeep(take)
    local report = take.report
    local summary = report.error and ("It failed: " .. report.error)
        or (report.ui_only and "The server has recorded.")
        or string.format("%d samples, %d flagged.", report.sample_count, take.flags)
    take.dialog = Derma_Query(
        summary,
        take.title,
        "Keep",
        function() take:Accept() end,
        "Retry",
        function() take:Begin(take.countdown) end,
        "Discard",
        function() take:Cancel() end
    )
end

local function showPhase(take)
    local phase = take.phase
    if IsValid(take.dialog) then take.dialog:Remove() end
    hook.Remove("HUDPaint", take.handle .. "_banner")
    if phase == "countdown" or phase == "recording" then
        take.flags, take.flagged, take.readout = 0, {}, nil
        hook.Add("HUDPaint", take.handle .. "_banner", function() drawBanner(take) end)
    elseif phase ~= "cancelled" and take.marksMoments then
        take.report.flags, take.report.flagged = take.flags, take.flagged
        take.report.flagged_truncated = take.flags > MAX_FLAGGED or nil
    end
    if phase == "review" then askToKeep(take) end
    if take.link_id then core.Send("take", { link_id = take.link_id, phase = phase, countdown = take.countdown }) end
end

local function observer(take, hud, flag)
    return function(elapsed, ...)
        local state = take.recorder.state
        local mark = flag and flag(state, ...)
        if mark then
            take.flags = take.flags + 1
            if take.flags <= MAX_FLAGGED then
                take.flagged[take.flags] =
                    { t = math.Round(elapsed, 4), ct = CurTime(), v = MCP.util.Serialize(mark, FLAG_LIMITS) }
            end
        end
        if hud then take.readout = tostring(hud(state, ...) or "") end
    end
end

local function recorderOf(args)
    if args.hook and args.sample then return core.NewRecorder(args) end
    if not args.link_id then core.Refuse("Pass hook and sample, or a link_id to record only on the server.") end
    for _, name in ipairs({ "hook", "sample", "init", "stop", "hud", "flag" }) do
        if args[name] then core.Refuse("%s needs both hook and sample.", name) end
    end
end

core.Implement("debug_record_interactive", function(args)
    if args.link_id and #args.link_id > 200 then core.Refuse("link_id may have 200 characters at most.") end
    local recorder, hud, flag = recorderOf(args), core.ProbeArg(args, "hud"), core.ProbeArg(args, "flag")
    local take = core.NewTake(args, recorder, showPhase)
    take.title, take.instructions, take.countdown = args.title or "MCP recorder", args.ready_text, args.countdown or 3
    take.marksMoments = flag ~= nil
    if recorder then recorder.observe = observer(take, hud, flag) end
    if args.confirm == false then
        take:Begin(take.countdown)
        take:Accept()
    else
        askToStart(take)
    end
    return {
        handle = take.handle,
        link_id = take.link_id,
        status = "armed",
        ui_only = recorder == nil,
        note = "Tell the user what to do, then call debug_record_read_cl.",
    }
end)
