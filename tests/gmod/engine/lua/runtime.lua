-- Loading code, errors, the console, hooks and timers.
local standIn = ...
local host, loadstring, debug = standIn.host, loadstring, debug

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
    if not (isstring(name) or (name ~= nil and not isnumber(name) and name.IsValid)) then
        return ErrorNoHalt("bad argument #2 to 'Add' (string expected, got " .. type(name) .. ")")
    end
    hooks[event] = hooks[event] or {}
    hooks[event][name] = callback
end

function hook.Remove(event, name)
    if hooks[event] then hooks[event][name] = nil end
end

local function firstOf(first, ...)
    if first ~= nil then return { first, ... } end
end

-- In the order of `pairs`, over the live table. The first handler to return something, or to fail, ends the call.
function hook.Call(event, gamemode, ...)
    for name, callback in pairs(hooks[event] or {}) do
        local results
        if isstring(name) then
            results = firstOf(callback(...))
        elseif IsValid(name) then
            results = firstOf(callback(name, ...))
        else
            hooks[event][name] = nil
        end
        if results then return unpack(results, 1, 6) end
    end
    if gamemode and gamemode[event] then return gamemode[event](gamemode, ...) end
end

function hook.Run(event, ...) return hook.Call(event, GAMEMODE, ...) end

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
    if CLIENT then host.tell_server(standIn.literal({ message = tostring(message), stack = stack, addon = addon })) end
end

function ErrorNoHalt(...) report(joined("", ...)) end
function ProtectedCall(callback, ...) return (xpcall(callback, report, ...)) end

function standIn.event(name, ...)
    local ok, result = xpcall(hook.Call, report, name, GAMEMODE, ...)
    if ok then return result end
end

function standIn.client_error(text, index)
    local problem = standIn.parse(text)
    standIn.event("OnClientLuaError", problem.message, Entity(index), problem.stack, problem.addon or "ERROR")
end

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

local running, compiledBefore = {}, {}

--- A name is relative to the file that is being included, or else to lua/.
local function resolve(path)
    local near = (string.match(running[#running] or "", "^.*/") or "") .. path
    return file.Exists(near, "LUA") and near or path
end

function AddCSLuaFile(path)
    if SERVER then host.offer(path and resolve(path) or running[#running] or error("no current file", 2)) end
end

local function valuesOf(ok, ...)
    running[#running] = nil
    if ok then return ... end
end

-- It reports errors and carries on: its caller cannot catch them.
function include(path)
    path = resolve(path)
    local source = file.Read(path, "LUA")
    if not source or source == "" or (CLIENT and not host.is_offered(path)) then
        return report("Couldn't include file '" .. path .. "' - File not found or is empty")
    end
    -- A client keeps what it first compiled, whatever is on the disk by now.
    if CLIENT and not string.find(path, "^mcp/") then
        compiledBefore[path] = compiledBefore[path] or source
        source = compiledBefore[path]
    end
    source = string.gsub(source, "DEFINE_BASECLASS", "local BaseClass = baseclass.Get")
    local chunk, problem = compile(source, host.source_name(path))
    if not chunk then return report(problem) end
    running[#running + 1] = path
    return valuesOf(xpcall(chunk, report))
end

function standIn.autorun()
    for _, folder in ipairs({ "autorun/", SERVER and "autorun/server/" or "autorun/client/" }) do
        for _, name in ipairs(file.Find(folder .. "*.lua", "LUA")) do
            include(folder .. name)
        end
    end
    standIn.load_scripted()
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

if CLIENT then
    function CreateClientConVar(name, default, saved)
        host.create_own_convar(name, tostring(default), saved == false and 0 or FCVAR_ARCHIVE)
        return GetConVar(name)
    end
end

function IsConCommandBlocked(name) return host.is_blocked(name) end

function RunConsoleCommand(name, ...)
    if host.is_blocked(name) then error("RunConsoleCommand: Command is blocked! (" .. name .. ")", 2) end
    host.command(name .. (... and ' "' .. joined('" "', ...) .. '"' or "") .. "\n")
end

local commands = {}
concommand = {}
function concommand.Add(name, callback) commands[string.lower(name)] = callback end

function standIn.run_command(name, ...)
    local callback = commands[string.lower(name)]
    if callback then ProtectedCall(callback, standIn.caller or NULL, name, { ... }, joined(" ", ...)) end
    return callback ~= nil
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

--- For tests. Their code gets the stand-in's insides as `standIn`.
function standIn.evaluate(code)
    local chunk, problem = loadstring("local standIn = ... " .. code, "=test")
    local ok, value = false, problem
    if chunk then
        ok, value = pcall(chunk, standIn)
    end
    return util.TableToJSON({ ok = ok, value = value })
end
