-- Autorun goes by name, so this runs before other addons and sees their first errors and timers.
-- It stays out of the MCP table, which other addons take as a sign that the whole API is there.
if MCPWatch then return end

local MAX_ERRORS = 200
local MAX_TEXT = 2000
local MAX_FRAMES = 20

local watch = { errors = {}, distinct = 0, total = 0, forgotten = 0, timers = {} }
MCPWatch = watch

local function forgetStalestError()
    local stalest
    for key, entry in pairs(watch.errors) do
        if not stalest or entry.serial < watch.errors[stalest].serial then stalest = key end
    end
    watch.errors[stalest] = nil
    watch.distinct, watch.forgotten = watch.distinct - 1, watch.forgotten + 1
end

local function framesOf(stack)
    local frames = {}
    for index, frame in ipairs(istable(stack) and stack or {}) do
        if index > MAX_FRAMES then break end
        frames[index] =
            { source = frame.File, line = frame.Line, name = frame.Function ~= "" and frame.Function or nil }
    end
    return frames
end

hook.Add("OnLuaError", "MCP_Watch", function(message, _, stack, addon)
    message = string.sub(tostring(message), 1, MAX_TEXT)
    -- One fault in a hook repeats for every entity and table that it meets.
    local key = string.gsub(string.gsub(message, "0x%x+", ""), "%[%d+%]", "")
    local entry = watch.errors[key]
    if not entry then
        if watch.distinct == MAX_ERRORS then forgetStalestError() end
        entry = { message = message, stack = framesOf(stack), addon = addon, count = 0, first = SysTime() }
        watch.errors[key], watch.distinct = entry, watch.distinct + 1
    end
    watch.total = watch.total + 1
    entry.count, entry.last, entry.serial = entry.count + 1, SysTime(), watch.total
end)

-- The engine cannot list its timers, so they are noted as they are made.
local createTimer, notedTimers, pruneAt = timer.Create, 0, 1000

local function forgetFinishedTimers()
    notedTimers = 0
    for name in pairs(watch.timers) do
        if timer.Exists(name) then
            notedTimers = notedTimers + 1
        else
            watch.timers[name] = nil
        end
    end
    pruneAt = math.max(1000, notedTimers * 2)
end

function timer.Create(name, delay, repetitions, callback)
    if (isstring(name) or isnumber(name)) and isfunction(callback) then
        if notedTimers >= pruneAt then forgetFinishedTimers() end
        watch.timers[tostring(name)] = { delay = delay, repetitions = repetitions, callback = callback }
        notedTimers = notedTimers + 1
    end
    return createTimer(name, delay, repetitions, callback)
end
