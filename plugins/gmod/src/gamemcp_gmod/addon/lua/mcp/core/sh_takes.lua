-- An interactive recording, in either realm. Its phases: waiting, countdown, recording, review, then done or
-- cancelled. The user can go from review back to countdown.
local core = MCP.internal

local MAX_TAKES = 32

core.takes = core.takes or {}

local Take = {}
Take.__index = Take

--- The newest take with this handle or link id.
function core.FindTake(field, value)
    for index = #core.takes, 1, -1 do
        if core.takes[index][field] == value then return core.takes[index] end
    end
end

--- `recorder` may be nil, for a take that only times the other realm's. `onPhase(take)` hears of each change.
function core.NewTake(args, recorder, onPhase)
    local earlier = args.link_id and core.FindTake("link_id", args.link_id)
    if earlier then earlier:Cancel() end
    if #core.takes == MAX_TAKES then table.remove(core.takes, 1):Cancel() end
    local take = { handle = core.NewHandle("debug"), link_id = args.link_id, seconds = args.seconds, attempts = 0 }
    take.recorder, take.onPhase, take.phase = recorder, onPhase, "waiting"
    core.takes[#core.takes + 1] = setmetatable(take, Take)
    core.probes[take.handle] = function() take:Cancel() end
    return take
end

function Take:IsOver() return self.phase == "done" or self.phase == "cancelled" end

function Take:Enter(phase, seconds)
    if self.stopWaiting then self.stopWaiting() end
    if self.recorder then self.recorder:Detach() end
    self.phase, self.phaseEnds = phase, SysTime() + (seconds or 0)
    if self:IsOver() then core.probes[self.handle] = nil end
    if self.onPhase then self.onPhase(self) end
end

function Take:Begin(countdown)
    if self:IsOver() then return end
    self.attempts, self.kept = self.attempts + 1, false
    self:Enter("countdown", countdown)
    self.stopWaiting = core.After(countdown, function() self:Record() end)
end

function Take:Record()
    local recorder, started = self.recorder, CurTime()
    self:Enter("recording", self.seconds)
    if recorder then recorder:Attach(self.handle) end
    self.stopWaiting = MCP:RunFor(
        { seconds = self.seconds, stop = function() return recorder and recorder.reason end },
        function()
            self.report = recorder and recorder:Report() or { ui_only = true, samples = {} }
            self.report.ct_start, self.report.ct_end = started, CurTime()
            self:Enter(self.kept and "done" or "review")
        end
    )
end

--- Accepts the take, or the one that is still being recorded.
function Take:Accept()
    self.kept = true
    if self.phase == "review" then self:Enter("done") end
end

function Take:Cancel()
    if not self:IsOver() then self:Enter("cancelled") end
end

function Take:Describe()
    local result = self.phase == "done" and table.Copy(self.report) or {}
    result.status = (self.phase == "done" and "ok") or (self.phase == "cancelled" and "cancelled") or "pending"
    result.handle, result.link_id, result.phase, result.attempts = self.handle, self.link_id, self.phase, self.attempts
    return result
end
