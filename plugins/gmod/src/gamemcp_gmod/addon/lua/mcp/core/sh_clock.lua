-- One pulse a frame, whatever state the game is in, and the waits that run on it. Timers would not do for those:
-- they follow game time, which stops, slows and speeds up.
local core = MCP.internal

core.waits = core.waits or {}
core.onPulse = core.onPulse or {}

local function outcomeOf(wait, now)
    local options, elapsed = wait.options, now - wait.started
    if now >= wait.due then
        wait.due, wait.ticks = now + (options.interval or 0), wait.ticks + 1
        if options.on_each then options.on_each(elapsed) end
        if options.stop and options.stop(elapsed) then return "stop" end
    end
    return elapsed >= options.seconds and "duration" or nil
end

local function advance(wait, now)
    local ok, reason = core.Within(wait.call, outcomeOf, wait, now)
    if wait.over or (ok and not reason) then return end
    wait.over = true
    local outcome = { reason = ok and reason or "error", elapsed = now - wait.started, ticks = wait.ticks }
    if not ok then outcome.error = tostring(reason) end
    if not wait.done then return end
    local finished, problem = core.Within(wait.call, wait.done, outcome)
    if finished then return end
    if wait.call and wait.call.fail and not wait.call.done then
        wait.call.fail(problem)
    else
        ErrorNoHalt("[MCP] " .. tostring(problem) .. "\n")
    end
end

--- Calls `on_each(elapsed)` and `stop(elapsed)` every frame or `interval`, for at most `seconds` of real time.
--- Then calls `done{ reason = "stop" | "duration" | "error", elapsed, ticks, error }`.
--- Returns a function that cancels it without calling `done`.
function MCP.RunFor(_, options, done)
    if not (isnumber(options.seconds) and options.seconds >= 0) then error("MCP:RunFor needs seconds", 2) end
    local wait = { options = options, done = done, call = core.currentCall, started = SysTime(), due = 0, ticks = 0 }
    core.waits[#core.waits + 1] = wait
    return function() wait.over = true end
end

--- Like RunFor, until `check(elapsed)` has been true for `stable_for` seconds. The outcome adds `settled`.
function MCP:Settle(options, done)
    local since
    local function holds(elapsed)
        since = options.check(elapsed) and (since or elapsed) or nil
        return since ~= nil and elapsed - since >= (options.stable_for or 0)
    end
    local run = { seconds = options.seconds, on_each = options.on_each, interval = options.interval, stop = holds }
    return self:RunFor(run, function(outcome)
        outcome.settled = outcome.reason == "stop"
        if done then done(outcome) end
    end)
end

--- Calls back after `seconds`. Returns a function that cancels it.
function core.After(seconds, callback) return MCP:RunFor({ seconds = seconds }, callback) end

--- For a handler to return: answers with `finish(outcome)` after a Settle, if there is a `check`, or else a RunFor.
function core.Await(ctx, options, finish)
    local wait = options.check and MCP.Settle or MCP.RunFor
    ctx.onCancel(wait(MCP, options, function(outcome) ctx.respond(finish(outcome)) end))
    return ctx.deferred
end

local pulses = 0

local function pulse()
    pulses = pulses + 1
    local now, waits = SysTime(), core.waits
    if waits[1] then
        core.waits = {}
        for _, wait in ipairs(waits) do
            if not wait.over then advance(wait, now) end
            -- A wait may have reloaded the addon.
            if MCP.internal ~= core then return end
            if not wait.over then core.waits[#core.waits + 1] = wait end
        end
    end
    for _, work in pairs(core.onPulse) do
        if MCP.internal == core then ProtectedCall(work, now) end
    end
end

local function whenThinkStops()
    local seen = pulses
    return function()
        if seen == pulses then pulse() end
        seen = pulses
    end
end

--- A panel thinks on every drawn frame, and no other addon's hook can stop it.
local function addPulsePanel()
    if CLIENT and game.SinglePlayer() then
        local panel = vgui.Create("Panel")
        panel:SetSize(0, 0)
        panel:SetMouseInputEnabled(false)
        panel.Think, MCP.kept.pulsePanel = whenThinkStops(), panel
    end
end

local pulsing

function core.SetPulsing(wanted)
    if wanted == pulsing then return end
    pulsing = wanted
    hook.Remove("Think", "MCP_Pulse")
    timer.Remove("MCP_Pulse")
    if CLIENT then hook.Remove("DrawOverlay", "MCP_Pulse") end
    if IsValid(MCP.kept.pulsePanel) then MCP.kept.pulsePanel:Remove() end
    if not wanted then return end
    hook.Add("Think", "MCP_Pulse", pulse)
    -- Another addon's Think hook can fail or return before ours, and a hibernating server has no Think at all.
    -- Timers that have no delay run through both. A paused client runs neither, but still draws.
    timer.Create("MCP_Pulse", 0, 0, whenThinkStops())
    if CLIENT then hook.Add("DrawOverlay", "MCP_Pulse", whenThinkStops()) end
    addPulsePanel()
end
