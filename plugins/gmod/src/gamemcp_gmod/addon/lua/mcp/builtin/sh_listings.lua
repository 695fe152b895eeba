-- Timers and net receivers.
local core = MCP.internal

core.Implement("gmod_timers", function(args)
    local rows = {}
    for name, noted in SortedPairs(MCPWatch.timers) do
        if timer.Exists(name) and core.Contains(name, args.name) then
            local left = timer.TimeLeft(name) or 0
            local row = { name = name, delay = noted.delay, seconds_left = math.Round(math.abs(left), 3) }
            row.paused, row.repeats_forever = timer.IsPaused(name), noted.repetitions == 0
            row.repetitions_left = not row.repeats_forever and timer.RepsLeft(name) or nil
            rows[#rows + 1] = core.AddSource(row, noted.callback)
        end
    end
    return core.SetCapped({ count = #rows }, "timers", rows, args.limit or 100)
end)

core.Implement("gmod_net_receivers", function(args)
    local rows = {}
    for name, callback in SortedPairs(net.Receivers) do
        if core.Contains(name, args.name) then
            rows[#rows + 1] = core.AddSource({ name = name, registered = util.NetworkStringToID(name) ~= 0 }, callback)
        end
    end
    return core.SetCapped({ count = #rows }, "receivers", rows, args.limit or 100)
end)
