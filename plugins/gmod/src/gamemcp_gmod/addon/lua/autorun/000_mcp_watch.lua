-- Autorun goes by name, so this runs before other addons and sees their first errors and timers.
-- It stays out of the MCP table, which other addons take as a sign that the whole API is there.
-- What it has seen outlasts a reload of the addon, unless this file has changed its shape.
local REVISION = 2
if MCPWatch and MCPWatch.revision == REVISION then return end

local MAX_ERRORS = 200
local MAX_TEXT = 2000
local MAX_FRAMES = 20

local function newLog() return { errors = {}, distinct = 0, forgotten = 0 } end

-- Players' errors have a log of their own, so that no player can push out the server's.
local watch = { revision = REVISION, own = newLog(), players = newLog(), total = 0, timers = {} }
MCPWatch = watch

--- Sends calls of `holder[key]` to `replacement(original, ...)`. Returns a function that undoes it.
function watch.Detour(holder, key, replacement)
    local original, active = holder[key], true
    local function detour(...)
        if active then return replacement(original, ...) end
        return original(...)
    end
    holder[key] = detour
    return function()
        -- Where another addon has wrapped ours in turn, ours stays and only passes calls on.
        active = false
        if holder[key] == detour then holder[key] = original end
    end
end

local function forgetStalestError(log)
    local stalest
    for key, entry in pairs(log.errors) do
        if not stalest or entry.serial < log.errors[stalest].serial then stalest = key end
    end
    log.errors[stalest] = nil
    log.distinct, log.forgotten = log.distinct - 1, log.forgotten + 1
end

local function shortText(value) return isstring(value) and value ~= "" and string.sub(value, 1, MAX_TEXT) or nil end

local function framesOf(stack)
    local frames = {}
    for index, frame in ipairs(istable(stack) and stack or {}) do
        if index > MAX_FRAMES or not istable(frame) then break end
        frames[index] = { source = shortText(frame.File), line = tonumber(frame.Line) }
        frames[index].name = shortText(frame.Function)
    end
    return frames
end

local function record(log, message, stack, addon, playerName)
    message = string.sub(tostring(message), 1, MAX_TEXT)
    -- One fault in a hook repeats for every entity and table that it meets.
    local key = (playerName or "") .. "\n" .. string.gsub(string.gsub(message, "0x%x+", ""), "%[%d+%]", "")
    watch.total = watch.total + 1
    local entry = log.errors[key]
    if not entry then
        if log.distinct == MAX_ERRORS then forgetStalestError(log) end
        entry = { message = message, stack = framesOf(stack), addon = shortText(addon), player = playerName, count = 0 }
        entry.first, entry.firstSerial = SysTime(), watch.total
        log.errors[key], log.distinct = entry, log.distinct + 1
    end
    entry.count, entry.last, entry.serial = entry.count + 1, SysTime(), watch.total
end

hook.Add("OnLuaError", "MCP_Watch", function(message, _, stack, addon) record(watch.own, message, stack, addon) end)

if SERVER then
    hook.Add("OnClientLuaError", "MCP_Watch", function(message, sender, stack, addon)
        -- The host's own client is asked directly, which the engine does not limit to a few errors a second.
        if IsValid(sender) and not sender:IsListenServerHost() then
            record(watch.players, message, stack, addon ~= "ERROR" and addon, sender:Nick())
        end
    end)
end

-- The engine cannot list its timers, so they are noted as they are made.
local notedTimers, pruneAt, stopNoting = 0, 1000, nil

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

local function noteTimer(create, name, delay, repetitions, callback)
    if (isstring(name) or isnumber(name)) and isfunction(callback) then
        if notedTimers >= pruneAt then forgetFinishedTimers() end
        watch.timers[tostring(name)] = { delay = delay, repetitions = repetitions, callback = callback }
        notedTimers = notedTimers + 1
    end
    return create(name, delay, repetitions, callback)
end

function watch.SetNotingTimers(wanted)
    if wanted and not stopNoting then
        stopNoting = watch.Detour(timer, "Create", noteTimer)
    elseif stopNoting and not wanted then
        stopNoting()
        stopNoting = nil
    end
end

--- A client cannot ask this early whether its player hosts the game. A running server in its own data folder is
--- the best sign, and mcp/core/sh_presence.lua corrects it.
local function seemsToHost()
    local manifest = file.Read("mcp/manifest_server.json", "DATA")
    return manifest ~= nil and not string.find(manifest, '"stopped":true', 1, true)
end

watch.hosting = SERVER or game.SinglePlayer() or seemsToHost()
watch.SetNotingTimers(watch.hosting)
