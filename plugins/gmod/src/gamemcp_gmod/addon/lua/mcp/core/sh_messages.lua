-- Messages between the server and its clients. They carry JSON, and the server never runs any of it.
local core = MCP.internal

local CHANNEL = "MCP_Message"
-- A net message holds 65,533 bytes in all.
core.MAX_MESSAGE_BYTES = 64000

core.listeners = core.listeners or {}

if SERVER then util.AddNetworkString(CHANNEL) end

local function isHost(sender) return sender:IsListenServerHost() end

--- The server hears only the player who hosts it, unless `mayHear(sender)` says otherwise.
function core.Listen(kind, callback, mayHear)
    core.listeners[kind] = { callback = callback, mayHear = mayHear or isHost }
end

local function writeText(text)
    net.WriteUInt(#text, 16)
    net.WriteData(text, #text)
end

local function readText()
    local length = net.ReadUInt(16)
    return length > 0 and net.ReadData(length) or ""
end

--- Returns false, sending nothing, if it is too large. `attachment` is text that goes beside a small `content` with no
--- escapes, which would take from its room. The listener gets it after the sender.
function core.Send(kind, content, receiver, attachment)
    local text = core.json.Encode(core.SerializeFields(content), core.MAX_MESSAGE_BYTES)
    if not text or #(attachment or "") > core.MAX_MESSAGE_BYTES then return false end
    net.Start(CHANNEL)
    net.WriteString(kind)
    writeText(text)
    writeText(attachment or "")
    if SERVER then net.Send(receiver) end
    if CLIENT then net.SendToServer() end
    return true
end

net.Receive(CHANNEL, function(_, sender)
    local listener = core.listeners[net.ReadString()]
    if not listener or (SERVER and not (IsValid(sender) and listener.mayHear(sender))) then return end
    local content = core.json.Decode(readText())
    if content then listener.callback(content, sender, readText()) end
end)
