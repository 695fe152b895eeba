-- Listing, firing and timing hooks.
local core = MCP.internal

local function sortedHandlers(event)
    local handlers = {}
    for key, callback in pairs(hook.GetTable()[event] or {}) do
        handlers[#handlers + 1] = { key = key, name = tostring(key), callback = callback }
    end
    table.sort(handlers, function(a, b) return a.name < b.name end)
    return handlers
end

local function census(limit)
    local events, total = {}, 0
    for event, handlers in pairs(hook.GetTable()) do
        local count = table.Count(handlers)
        if count > 0 then
            events[#events + 1], total = { event = event, count = count }, total + count
        end
    end
    table.sort(events, function(a, b) return a.count > b.count or (a.count == b.count and a.event < b.event) end)
    return core.SetCapped({ mode = "census", total_events = #events, total_hooks = total }, "events", events, limit)
end

core.Implement("debug_hooks", function(args)
    local limit, rows = args.limit or 100, {}
    if not (args.event or args.name) then return census(limit) end
    for event in SortedPairs(args.event and { [args.event] = true } or hook.GetTable()) do
        for _, handler in ipairs(sortedHandlers(event)) do
            if core.Contains(handler.name, args.name) then
                local row = { event = event, name = handler.name, is_string_name = isstring(handler.key) }
                rows[#rows + 1] = args.include_source == false and row or core.AddSource(row, handler.callback)
            end
        end
    end
    local result = {
        mode = "detail",
        event = args.event,
        matched = #rows,
        returned = math.min(#rows, limit),
        truncated = #rows > limit,
    }
    return core.SetCapped(result, "hooks", rows, limit)
end)

local function hookArgument(value, position)
    if not istable(value) then return value end
    if value.entindex == 0 then return game.GetWorld() end
    return core.EntityArg(value, "entindex")
        or core.VectorArg(value, "vector")
        or core.AngleArg(value, "angle")
        or core.Refuse('args[%d] must be a scalar, {"entindex":N}, {"vector":[x,y,z]} or {"angle":[p,y,r]}.', position)
end

local function callEach(name, values, count)
    local result = { name = name, mode = "per_handler", handlers = {} }
    for _, handler in ipairs(sortedHandlers(name)) do
        local row = core.AddSource({ id = handler.name, is_string_name = isstring(handler.key) }, handler.callback)
        local ok, returned
        if isstring(handler.key) then
            ok, returned = pcall(handler.callback, unpack(values, 1, count))
        elseif IsValid(handler.key) then
            ok, returned = pcall(handler.callback, handler.key, unpack(values, 1, count))
        end
        if ok then
            row.returned = returned
            if returned ~= nil then result.vetoed_by = result.vetoed_by or handler.name end
        elseif ok == false then
            row.error = tostring(returned)
        end
        if ok ~= nil then table.insert(result.handlers, row) end
    end
    result.handler_count = #result.handlers
    return result
end

core.Implement("hook_call", function(args)
    local given, values = args.args or {}, {}
    local count = core.json.Length(given) or core.Refuse("args must be a list.")
    for index = 1, count do
        values[index] = hookArgument(given[index], index - 1)
    end
    if args.per_handler then return callEach(args.name, values, count) end
    local withGamemode = args.gamemode ~= false
    local result = core.RunLua(
        function() return (hook.Call(args.name, withGamemode and GAMEMODE or nil, unpack(values, 1, count))) end
    )
    result.returned, result.result, result.returns = result.result, nil, nil
    result.name, result.mode, result.with_gamemode, result.arg_count = args.name, "call", withGamemode, count
    return result
end)

local function timed(meter)
    local function stopClock(started, ...)
        local spent = SysTime() - started
        meter.calls, meter.total, meter.worst = meter.calls + 1, meter.total + spent, math.max(meter.worst, spent)
        return ...
    end
    return function(original, ...) return stopClock(SysTime(), original(...)) end
end

local function ranking(meters, elapsed, limit)
    local rows, total = {}, 0
    table.sort(meters, function(a, b) return a.total > b.total end)
    for _, meter in ipairs(meters) do
        if meter.calls > 0 then
            total = total + meter.total
            rows[#rows + 1] = core.AddSource({
                event = meter.event,
                name = tostring(meter.key),
                calls = meter.calls,
                total_ms = math.Round(meter.total * 1000, 3),
                average_ms = math.Round(meter.total * 1000 / meter.calls, 4),
                max_ms = math.Round(meter.worst * 1000, 3),
            }, meter.callback)
        end
    end
    local result =
        { seconds_elapsed = math.Round(elapsed, 3), watched = #meters, total_ms = math.Round(total * 1000, 3) }
    if #rows == 0 then result.note = "No hook fired, or an addon such as ULib has replaced the hook library." end
    return core.SetCapped(result, "hooks", rows, limit)
end

local profiling = false

core.Implement("gmod_profile_hooks", function(args, ctx)
    if profiling then core.Unable("busy", "Hooks are being profiled already. Wait for that to end.") end
    local meters = {}
    -- Swapped in the table itself: hook.Add would lose the priority that some hook libraries keep.
    for event, handlers in pairs(hook.GetTable()) do
        for key, callback in pairs((args.event or event) == event and handlers or {}) do
            if not (isstring(key) and string.find(key, "^MCP_")) then
                local meter = { event = event, key = key, callback = callback, calls = 0, total = 0, worst = 0 }
                meter.undo, meters[#meters + 1] = MCPWatch.Detour(handlers, key, timed(meter)), meter
            end
        end
    end
    local function restore()
        profiling = false
        for _, meter in ipairs(meters) do
            meter.undo()
        end
    end
    profiling = true
    ctx.onCancel(restore)
    return core.Await(ctx, { seconds = args.seconds or 2 }, function(wait)
        restore()
        return ranking(meters, wait.elapsed, args.limit or 25)
    end)
end)
