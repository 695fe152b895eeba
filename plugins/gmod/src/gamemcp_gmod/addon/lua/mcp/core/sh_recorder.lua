-- Sampling a hook with the caller's Lua, in bounded memory.
local core = MCP.internal

local MAX_RAW_SAMPLES = 5000
local MAX_DISTINCT = 100
local NEEDS_UNSAFE = { id = "A probe", requires = { "unsafe" } }
local SAMPLE_LIMITS = { max_depth = 4, max_nodes = 200 }

--- Whatever the debug tools have left running, by handle. Each value stops it.
core.probes = core.probes or {}

function core.NewHandle(kind)
    MCP.kept.lastHandle = (MCP.kept.lastHandle or 0) + 1
    return "mcp_" .. kind .. "_" .. MCP.kept.lastHandle
end

function core.ClearProbes()
    local handles = table.GetKeys(core.probes)
    table.sort(handles)
    for _, handle in ipairs(handles) do
        if core.probes[handle] then core.probes[handle]() end
    end
    return handles
end
core.cleanups.probes = core.ClearProbes

-- Every probe runs a caller's Lua, which must stop when the user withdraws that permission.
function core.onPulse.probes()
    if next(core.probes) ~= nil and core.Objection(NEEDS_UNSAFE, {}) then core.ClearProbes() end
end

--- Compiles a function body that gets `state`, and then the hook's arguments as `...`.
function core.ProbeArg(args, name)
    if args[name] == nil then return nil end
    return core.CodeArg({ [name] = "return function(state, ...) " .. args[name] .. "\nend" }, name)()
end

local Recorder = {}
Recorder.__index = Recorder

function core.NewRecorder(args)
    local recorder = setmetatable({ args = args }, Recorder)
    for _, name in ipairs({ "sample", "init", "stop" }) do
        recorder[name] = core.ProbeArg(args, name)
    end
    return recorder
end

function Recorder:Tally(value)
    local stats, tally = self.stats, self.tally
    if isnumber(value) then
        stats.numeric_count, stats.sum = stats.numeric_count + 1, stats.sum + value
        stats.min, stats.max = math.min(stats.min or value, value), math.max(stats.max or value, value)
    end
    if not self.args.histogram then return end
    local key = istable(value) and core.json.Encode(value) or tostring(value)
    if tally.counts[key] then
        tally.counts[key] = tally.counts[key] + 1
    elseif tally.distinct < MAX_DISTINCT then
        tally.counts[key], tally.distinct = 1, tally.distinct + 1
    else
        tally.overflowed = true
    end
end

function Recorder:Keep(value, elapsed)
    self:Tally(value)
    self.latest = { t = math.Round(elapsed, 4), ct = math.Round(CurTime(), 4), v = value }
    if self.count % self.stride == 0 then self.samples[#self.samples + 1] = self.latest end
    self.count = self.count + 1
    if #self.samples == MAX_RAW_SAMPLES then
        local half = {}
        for index = 1, MAX_RAW_SAMPLES, 2 do
            half[#half + 1] = self.samples[index]
        end
        self.samples, self.stride = half, self.stride * 2
    end
end

--- True when the caller's `stop` says so.
function Recorder:Feed(...)
    local elapsed = SysTime() - self.started
    if elapsed >= self.due then
        local value = self.sample(self.state, ...)
        if value ~= nil then
            self.due = elapsed + (self.args.interval or 0)
            self:Keep(MCP.util.Serialize(value, SAMPLE_LIMITS), elapsed)
        end
    end
    if self.observe then self.observe(elapsed, ...) end
    return self.stop and self.stop(self.state, ...)
end

--- Starts afresh. `reason` is set once it has ended by itself.
function Recorder:Attach(handle)
    self.state, self.samples, self.count, self.stride, self.due = {}, {}, 0, 1, 0
    self.stats, self.tally = { numeric_count = 0, sum = 0 }, { counts = {}, distinct = 0 }
    self.handle, self.started, self.reason, self.error, self.latest = handle, SysTime(), nil, nil, nil
    if not self:Try(self.init) then return end
    local call = core.currentCall
    hook.Add(self.args.hook, handle, function(...)
        if self.reason then return end
        local ok, stopped = core.Within(call, self.Feed, self, ...)
        if not ok then self.error = tostring(stopped) end
        self.reason = (not ok and "error") or (stopped and "stop") or nil
    end)
end

--- Runs one of the caller's functions. An error in it ends the recording.
function Recorder:Try(callback)
    if not callback then return true end
    local ok, problem = pcall(callback, self.state)
    if not ok then
        self.reason, self.error = "error", tostring(problem)
    end
    return ok
end

function Recorder:Detach()
    if self.handle then hook.Remove(self.args.hook, self.handle) end
end

--- At most `most` of the items, evenly spread, with the first and the last.
function core.Thin(items, most)
    if #items <= most then return items end
    local kept = {}
    for index = 1, most do
        kept[index] = items[math.Round(1 + (index - 1) * (#items - 1) / (most - 1))]
    end
    return kept
end

function Recorder:Report()
    if self.latest and self.samples[#self.samples] ~= self.latest then self.samples[#self.samples + 1] = self.latest end
    local samples = core.Thin(self.samples, self.args.max_samples or 100)
    local report = { hook = self.args.hook, reason = self.reason or "duration", error = self.error, samples = samples }
    report.sample_count, report.returned, report.downsampled = self.count, #samples, #samples < self.count
    if self.count == 0 and not self.error then
        report.note = "Nothing was recorded: the hook did not fire in this realm, or sample returned nil."
    end
    if self.args.stats then
        report.aggregate = self.stats
        self.stats.avg = self.stats.numeric_count > 0 and self.stats.sum / self.stats.numeric_count or nil
    end
    if self.args.histogram then
        report.histogram = {}
        for value, count in pairs(self.tally.counts) do
            report.histogram[#report.histogram + 1] = { value = value, count = count }
        end
        table.sort(
            report.histogram,
            function(a, b) return a.count > b.count or (a.count == b.count and a.value < b.value) end
        )
        report.distinct_count, report.histogram_truncated = self.tally.distinct, self.tally.overflowed
    end
    return report
end
