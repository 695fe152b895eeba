-- Counting the net messages that this realm sends and receives.
local core = MCP.internal

local SENDS = SERVER and { "Send", "Broadcast", "SendOmit", "SendPAS", "SendPVS" } or { "SendToServer" }
-- The engine counts its own header in what has been written, and the message's id in what is read.
local WRITTEN_HEADER_BYTES, READ_HEADER_BITS = 3, 16
local MAX_SENDERS = 20

local function count(trace, direction, name, bytes, sender)
    name = string.lower(name)
    if string.find(name, "^mcp_") or not core.Contains(name, trace.filter) then return end
    local key = direction .. name
    local row = trace.rows[key]
    if not row then
        row = { name = name, direction = direction, count = 0, bytes = 0, max_bytes = 0, senders = {} }
        row.unhandled = direction == "received" and net.Receivers[name] == nil or nil
        trace.rows[key] = row
    end
    row.count, row.bytes, row.max_bytes = row.count + 1, row.bytes + bytes, math.max(row.max_bytes, bytes)
    if not row.senders[sender] and table.Count(row.senders) >= MAX_SENDERS then sender = "others" end
    row.senders[sender] = (row.senders[sender] or 0) + 1
end

--- A message's id can be read only once, so it is overheard as the game's own code reads it.
local function watchReceiving(trace, undos)
    local arrived
    undos[#undos + 1] = MCPWatch.Detour(net, "Incoming", function(original, bits, sender)
        if arrived then count(trace, "received", "(unknown)", arrived.bytes, arrived.sender) end
        local from = IsValid(sender) and sender:Nick() or "server"
        arrived = { bytes = math.ceil((bits - READ_HEADER_BITS) / 8), sender = from }
        return original(bits, sender)
    end)
    undos[#undos + 1] = MCPWatch.Detour(net, "ReadHeader", function(original)
        local id = original()
        if arrived then
            count(trace, "received", util.NetworkIDToString(id) or "(unknown)", arrived.bytes, arrived.sender)
        end
        arrived = nil
        return id
    end)
end

local function watchSending(trace, undos)
    local started
    undos[#undos + 1] = MCPWatch.Detour(net, "Start", function(original, name, ...)
        local caller = debug.getinfo(2, "Sl")
        local place = caller and string.gsub(caller.source, "^[@=]", "") .. ":" .. caller.currentline
        started = { name = tostring(name), place = place or "unknown" }
        return original(name, ...)
    end)
    for _, send in ipairs(SENDS) do
        undos[#undos + 1] = MCPWatch.Detour(net, send, function(original, ...)
            local written = started and net.BytesWritten()
            if written then count(trace, "sent", started.name, written - WRITTEN_HEADER_BYTES, started.place) end
            started = nil
            return original(...)
        end)
    end
end

local function report(trace, elapsed, limit)
    local rows, result = {}, { seconds_elapsed = math.Round(elapsed, 3), total_count = 0, total_bytes = 0 }
    for _, row in SortedPairs(trace.rows) do
        rows[#rows + 1] = row
        result.total_count, result.total_bytes = result.total_count + row.count, result.total_bytes + row.bytes
    end
    table.sort(rows, function(a, b)
        if a.bytes ~= b.bytes then return a.bytes > b.bytes end
        return a.name .. a.direction < b.name .. b.direction
    end)
    return core.SetCapped(result, "messages", rows, limit)
end

local tracing = false

core.Implement("gmod_trace_net", function(args, ctx)
    if tracing then core.Unable("busy", "Net messages are being traced already. Wait for that to end.") end
    local trace, undos = { filter = args.name, rows = {} }, {}
    local function stop()
        tracing = false
        for _, undo in ipairs(undos) do
            undo()
        end
    end
    tracing = true
    ctx.onCancel(stop)
    watchReceiving(trace, undos)
    watchSending(trace, undos)
    return core.Await(ctx, { seconds = args.seconds or 3 }, function(wait)
        stop()
        return report(trace, wait.elapsed, args.limit or 50)
    end)
end)
