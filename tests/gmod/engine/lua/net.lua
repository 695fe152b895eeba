-- Net messages.
local standIn = ...
local host = standIn.host

local MAX_MESSAGE_BYTES = 65533
local outgoing, incoming, readAt
net = { Receivers = {} }
function net.Receive(name, callback) net.Receivers[string.lower(name)] = callback end
function util.NetworkStringToID(name) return host.message_id(string.lower(name)) end
function util.NetworkIDToString(id) return host.message_name(id) end

local function short(value) return string.char(value % 256, math.floor(value / 256) % 256) end

function net.WriteString(text) outgoing = outgoing .. string.match(text, "^[^%z]*") .. "\0" end
function net.WriteData(data, length) outgoing = outgoing .. string.sub(data, 1, length) end

function net.WriteUInt(value, bits)
    assert(bits == 16, "the stand-in has only 16-bit integers")
    outgoing = outgoing .. short(value)
end

function net.Start(name)
    if util.NetworkStringToID(name) == 0 then error("Calling net.Start with unpooled message name!", 2) end
    outgoing = short(util.NetworkStringToID(name))
end

-- It counts three bytes of the engine's own.
function net.BytesWritten() return outgoing and #outgoing + 1 end

function net.ReadData(length)
    readAt = readAt + length
    return string.sub(incoming, readAt - length, readAt - 1)
end

function net.ReadString() return string.sub(net.ReadData(#string.match(incoming, "^[^%z]*", readAt) + 1), 1, -2) end

local function readShort()
    local low, high = string.byte(net.ReadData(2), 1, 2)
    return (low or 0) + (high or 0) * 256
end

function net.ReadUInt() return readShort() end
function net.ReadHeader() return readShort() end

local function send(receivers)
    if #outgoing > MAX_MESSAGE_BYTES then error("Trying to send an overflowed net message!", 3) end
    for _, receiver in ipairs(receivers) do
        host.send(receiver and receiver:EntIndex() or nil, outgoing)
    end
    outgoing = nil
end

if SERVER then
    function util.AddNetworkString(name) host.pool(string.lower(name)) end
    function net.Send(receiver) send({ receiver }) end
    function net.Broadcast() send(player.GetHumans()) end
    function net.SendPAS() send(player.GetHumans()) end
    function net.SendPVS() send(player.GetHumans()) end
    function net.SendOmit(omitted)
        send(standIn.where(function(each) return each:IsPlayer() and not each:IsBot() and each ~= omitted end))
    end
else
    function net.SendToServer() send({ false }) end
end

function net.Incoming(bits, sender)
    local callback = net.Receivers[util.NetworkIDToString(net.ReadHeader()) or ""]
    if callback then callback(bits - 16, sender) end
end

function standIn.receive(data, sender)
    incoming, readAt = data, 1
    ProtectedCall(net.Incoming, #data * 8, sender and Entity(sender))
end
