-- Loading code, errors, the console, hooks, timers and net messages.
local standIn = ...
local host, loadstring, debug = standIn.host, loadstring, debug

local MAX_MESSAGE_BYTES = 65533
standIn.TICK = 0.015
standIn.curTime, standIn.realTime = 1, host.now()

function SysTime() return host.now() end
function RealTime() return standIn.realTime end
function CurTime() return standIn.curTime end

local function joined(separator, ...)
    local parts = {}
    for index = 1, select("#", ...) do
        parts[index] = tostring((select(index, ...)))
    end
    return table.concat(parts, separator)
end

function print(...) host.say(joined("\t", ...) .. "\n") end
function Msg(...) host.say(joined("", ...)) end
function MsgN(...) host.say(joined("", ...) .. "\n") end
function MsgC(_, ...) host.say(joined("", ...)) end

local hooks = {}
hook, GAMEMODE = {}, {}
function hook.GetTable() return hooks end

function hook.Add(event, name, callback)
    hooks[event] = hooks[event] or {}
    hooks[event][name] = callback
end

function hook.Remove(event, name)
    if hooks[event] then hooks[event][name] = nil end
end

-- The first handler to return something ends the call.
function hook.Call(event, gamemode, ...)
    for _, name in ipairs(table.GetKeys(hooks[event] or {})) do
        local callback, result = hooks[event][name], nil
        if callback and isstring(name) then
            result = callback(...)
        elseif callback and IsValid(name) then
            result = callback(name, ...)
        end
        if result ~= nil then return result end
    end
    if gamemode and gamemode[event] then return gamemode[event](gamemode, ...) end
end

local function report(message)
    local stack, text = {}, "[ERROR] " .. tostring(message) .. "\n"
    for level = 2, 40 do
        local info = debug.getinfo(level, "Sln")
        if info and string.sub(info.source, 1, 1) == "@" then
            stack[#stack + 1] =
                { File = string.sub(info.source, 2), Line = info.currentline, Function = info.name or "" }
            text = text
                .. string.format(
                    "  %d. %s - %s:%d\n",
                    #stack,
                    info.name or "unknown",
                    stack[#stack].File,
                    info.currentline
                )
        end
    end
    host.say(text .. "\n")
    local addon = stack[1] and string.match(stack[1].File, "^addons/([^/]+)")
    pcall(hook.Call, "OnLuaError", nil, tostring(message), SERVER and "server" or "client", stack, addon)
end

function ErrorNoHalt(...) report(joined("", ...)) end
function ProtectedCall(callback, ...) return (xpcall(callback, report, ...)) end
function standIn.event(name, ...) xpcall(hook.Call, report, name, GAMEMODE, ...) end

local function compile(source, name)
    -- `continue` is a keyword in the game's Lua.
    if string.find(source, "goto%s+continue") then return nil, name .. ":1: '<name>' expected near 'continue'" end
    return loadstring(source, "@" .. name, "t")
end

function CompileString(source, name, raises)
    local chunk, problem = compile(source, name)
    if chunk or raises == false then return chunk or problem end
    report(problem)
end

function AddCSLuaFile(path)
    if SERVER then host.offer(path) end
end

local function valuesOf(ok, ...)
    if ok then return ... end
end

-- It reports errors and carries on: its caller cannot catch them.
function include(path)
    local source = file.Read(path, "LUA")
    if not source or source == "" or (CLIENT and not string.find(path, "^autorun/") and not host.is_offered(path)) then
        return report("Couldn't include file '" .. path .. "' - File not found or is empty")
    end
    local chunk, problem = compile(source, host.source_name(path))
    if not chunk then return report(problem) end
    return valuesOf(xpcall(chunk, report))
end

function standIn.autorun()
    for _, folder in ipairs({ "autorun/", SERVER and "autorun/server/" or "autorun/client/" }) do
        for _, name in ipairs(file.Find(folder .. "*.lua", "LUA")) do
            include(folder .. name)
        end
    end
end

local convar, newConVar, convarState = standIn.class("ConVar")
local CONVAR_FIELDS =
    { String = "value", Default = "default", Flags = "flags", HelpText = "help", Min = "minimum", Max = "maximum" }
for getter, field in pairs(CONVAR_FIELDS) do
    convar["Get" .. getter] = function(self) return host.convar(convarState[self].name, field) end
end
function convar:GetFloat() return tonumber(self:GetString()) or 0 end
function convar:GetInt() return (math.modf(self:GetFloat())) end
function convar:GetBool() return self:GetInt() ~= 0 end
function convar:IsFlagSet(flag) return bit.band(self:GetFlags(), flag) ~= 0 end

function GetConVar(name) return host.convar(name, "value") and newConVar({ name = name }) end

function CreateConVar(name, default, flags, help, minimum, maximum)
    if istable(flags) then flags = bit.bor(0, unpack(flags)) end
    host.create_convar(name, tostring(default), flags or 0, help or "", minimum, maximum)
    return GetConVar(name)
end

function IsConCommandBlocked(name) return host.is_blocked(name) end

function RunConsoleCommand(name, ...)
    if host.is_blocked(name) then error("RunConsoleCommand: Command is blocked! (" .. name .. ")", 2) end
    host.command(name .. (... and ' "' .. joined('" "', ...) .. '"' or "") .. "\n")
end

local commands = {}
concommand = {}
function concommand.Add(name, callback) commands[name] = callback end

function standIn.run_command(name, ...)
    if commands[name] then ProtectedCall(commands[name], standIn.caller or NULL, name, { ... }) end
    return commands[name] ~= nil
end

local timers = {}
timer = {}

local function schedule(name, delay, repetitions, callback)
    timers[name] = { delay = delay, left = repetitions, callback = callback, due = standIn.curTime + delay }
end

function timer.Create(name, delay, repetitions, callback) schedule(tostring(name), delay, repetitions, callback) end
function timer.Simple(delay, callback) schedule({}, delay, 1, callback) end
function timer.Remove(name) timers[name] = nil end
function timer.Exists(name) return timers[name] ~= nil end
function timer.IsPaused(name) return timers[name] and timers[name].paused == true end
function timer.Pause(name) timers[name].paused = true end
function timer.RepsLeft(name) return timers[name] and timers[name].left end

function timer.TimeLeft(name)
    return timers[name] and (timers[name].due - standIn.curTime) * (timers[name].paused and -1 or 1)
end

-- Timers follow game time, so only those with no delay run while it stands still. An error ends a timer.
function standIn.run_timers()
    for _, name in ipairs(table.GetKeys(timers)) do
        local entry = timers[name]
        if entry and not entry.paused and entry.due <= standIn.curTime then
            entry.due, entry.left = standIn.curTime + entry.delay, entry.left - 1
            if (not ProtectedCall(entry.callback) or entry.left == 0) and timers[name] == entry then
                timers[name] = nil
            end
        end
    end
end

local outgoing, incoming, readAt
net = { Receivers = {} }
function net.Receive(name, callback) net.Receivers[string.lower(name)] = callback end
function util.NetworkStringToID(name) return host.message_id(string.lower(name)) end

function net.WriteString(text) outgoing = outgoing .. string.match(text, "^[^%z]*") .. "\0" end
function net.WriteData(data, length) outgoing = outgoing .. string.sub(data, 1, length) end

function net.WriteUInt(value, bits)
    assert(bits == 16, "the stand-in has only 16-bit integers")
    outgoing = outgoing .. string.char(value % 256, math.floor(value / 256) % 256)
end

function net.Start(name)
    if util.NetworkStringToID(name) == 0 then error("Calling net.Start with unpooled message name!", 2) end
    outgoing = string.lower(name) .. "\0"
end

function net.ReadData(length)
    readAt = readAt + length
    return string.sub(incoming, readAt - length, readAt - 1)
end

function net.ReadString() return string.sub(net.ReadData(#string.match(incoming, "^[^%z]*", readAt) + 1), 1, -2) end

function net.ReadUInt()
    local low, high = string.byte(net.ReadData(2), 1, 2)
    return (low or 0) + (high or 0) * 256
end

local function send(receiver)
    if #outgoing > MAX_MESSAGE_BYTES then error("Trying to send an overflowed net message!", 3) end
    host.send(receiver, outgoing)
end

if SERVER then
    function util.AddNetworkString(name) host.pool(string.lower(name)) end
    function net.Send(receiver) send(receiver:EntIndex()) end
else
    function net.SendToServer() send(nil) end
end

function standIn.receive(data, sender)
    incoming, readAt = data, 1
    local callback = net.Receivers[net.ReadString()]
    if callback then ProtectedCall(callback, #data * 8, sender and Entity(sender)) end
end

--- For tests. Their code gets the stand-in's insides as `standIn`.
function standIn.evaluate(code)
    local chunk, problem = loadstring("local standIn = ... " .. code, "=test")
    local ok, value = false, problem
    if chunk then
        ok, value = pcall(chunk, standIn)
    end
    return util.TableToJSON({ ok = ok, value = value })
end
