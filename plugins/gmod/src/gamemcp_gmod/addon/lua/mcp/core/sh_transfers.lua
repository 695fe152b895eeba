-- Large messages between the server and one client. Each piece waits for the one before it to be acknowledged: a burst
-- would overflow the reliable channel, and the engine would drop the player.
local core = MCP.internal

local CHANNEL = "MCP_Transfer"
local PIECE_BYTES = 30000
local STALLED_SECONDS = 20
core.MAX_TRANSFER_BYTES = 8000000

-- By player on the server. A client has one peer, and uses the channel's name for it.
local outgoing, incoming = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })
local deliver, mayHear

if SERVER then util.AddNetworkString(CHANNEL) end

--- Piece 0 acknowledges the one that has just come.
local function sendPiece(peer, index, count, data)
    net.Start(CHANNEL)
    net.WriteUInt(index, 16)
    net.WriteUInt(count, 16)
    net.WriteUInt(#data, 16)
    net.WriteData(data, #data)
    if SERVER then net.Send(peer) end
    if CLIENT then net.SendToServer() end
end

local function sendNext(peer)
    local queue = outgoing[peer]
    if not queue then return end
    if queue.sent * PIECE_BYTES >= #queue[1] then
        table.remove(queue, 1)
        queue.sent = 0
    end
    if not queue[1] then
        outgoing[peer] = nil
        return
    end
    local data = string.sub(queue[1], queue.sent * PIECE_BYTES + 1, (queue.sent + 1) * PIECE_BYTES)
    queue.sent, queue.sentAt = queue.sent + 1, SysTime()
    sendPiece(peer, queue.sent, math.ceil(#queue[1] / PIECE_BYTES), data)
end

--- Takes plain data. Returns false, sending nothing, if it is too large.
function core.Transfer(content, receiver)
    local peer, text = receiver or CHANNEL, core.json.Encode(content, core.MAX_TRANSFER_BYTES)
    if not text then return false end
    -- A client that was still loading never saw the first piece.
    if outgoing[peer] and SysTime() - outgoing[peer].sentAt < STALLED_SECONDS then
        table.insert(outgoing[peer], text)
    else
        outgoing[peer] = { text, sent = 0 }
        sendNext(peer)
    end
    return true
end

--- `callback(content, sender)` gets each whole message, from a sender for whom `isWelcome(sender)` holds.
function core.OnTransfer(callback, isWelcome)
    deliver, mayHear = callback, isWelcome
end

net.Receive(CHANNEL, function(_, sender)
    if SERVER and not IsValid(sender) then return end
    local peer, index, count = SERVER and sender or CHANNEL, net.ReadUInt(16), net.ReadUInt(16)
    if index == 0 then return sendNext(peer) end
    local length = net.ReadUInt(16)
    local data = length > 0 and length <= PIECE_BYTES and net.ReadData(length)
    -- Also for what is thrown away, such as an answer that nobody waits for any more: the sender's queue must drain.
    sendPiece(peer, 0, 0, "")
    local pieces = index == 1 and {} or incoming[peer]
    incoming[peer] = nil
    local fits = (count - 1) * PIECE_BYTES < core.MAX_TRANSFER_BYTES
    if not (data and fits and pieces and #pieces == index - 1 and mayHear(sender)) then return end
    pieces[index] = data
    if index < count then
        incoming[peer] = pieces
        return
    end
    local content = core.json.Decode(table.concat(pieces))
    if content then deliver(content, sender) end
end)
