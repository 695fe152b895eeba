-- Console output: a call keeps what it prints, and the rest goes into a ring that every host reads at its own pace.
local core, kept = MCP.internal, MCP.kept

local RING_SIZE = 200
local MAX_EVENT_TEXT = 4000
local MAX_CALL_OUTPUT = 1000000
local ERRORS, EVERYTHING = 1, 2

local level = CreateConVar("mcp_capture", "2", FCVAR_ARCHIVE, "What MCP records: 0 nothing, 1 errors, 2 prints too.")

kept.events = kept.events or { ring = {}, latest = 0, cursors = {} }
local events = kept.events

function core.RecordEvent(kind, text, extra)
    local event = extra or {}
    events.latest = events.latest + 1
    event.seq, event.time, event.kind = events.latest, math.Round(RealTime(), 3), kind
    event.text = string.sub(text, 1, MAX_EVENT_TEXT)
    events.ring[events.latest], events.ring[events.latest - RING_SIZE] = event, nil
end

--- The events after `cursor`, how many more the ring has lost, and the next cursor.
function core.EventsSince(cursor)
    local found, first = {}, math.max(cursor, events.latest - RING_SIZE) + 1
    for seq = first, events.latest do
        found[#found + 1] = events.ring[seq]
    end
    return found, first - cursor - 1, events.latest
end

--- A host's cursor starts at its first call.
function core.MeetHost(session) events.cursors[session] = events.cursors[session] or events.latest end

function core.TakeUnseenEvents(session)
    local found, lost
    found, lost, events.cursors[session] = core.EventsSince(events.cursors[session])
    return found, lost
end

local function records(needed) return core.IsEnabled ~= nil and core.IsEnabled() and level:GetInt() >= needed end

function core.NewOutput() return { console = {}, warnings = {}, bytes = 0 } end

function core.AddOutput(result, output)
    if output.bytes > MAX_CALL_OUTPUT then output.console[#output.console + 1] = "(more output was left out)" end
    if #output.console > 0 then result.console = table.concat(output.console) end
    if #output.warnings > 0 then result.warnings = output.warnings end
    return result
end

local function leave(outer, ...)
    core.currentCall = outer
    return ...
end

--- Like pcall, with whatever is printed going to `call.output` until the call is done.
function core.Within(call, callback, ...)
    local outer = core.currentCall
    core.currentCall = call
    return leave(outer, pcall(callback, ...))
end

local function keepForCall(list, text)
    local call = core.currentCall
    if not call or call.done then return false end
    local room = MAX_CALL_OUTPUT - call.output.bytes
    call.output.bytes = call.output.bytes + #text
    if room > 0 then table.insert(call.output[list], string.sub(text, 1, room)) end
    return true
end

local function joined(name, ...)
    local parts = {}
    for index = 1, select("#", ...) do
        local value = select(index, ...)
        local isColor = name == "MsgC" and istable(value) and value.r and value.g and value.b
        if not isColor then parts[#parts + 1] = tostring(value) end
    end
    return table.concat(parts, name == "print" and "\t" or "") .. ((name == "print" or name == "MsgN") and "\n" or "")
end

function core.Overhear(name, ...)
    if not (core.currentCall or (records(EVERYTHING) and not core.muted)) then return end
    local text = joined(name, ...)
    if not keepForCall("console", text) and records(EVERYTHING) and string.find(text, "%S") then
        core.RecordEvent(name == "print" and "print" or "msg", (string.gsub(text, "\n$", "")))
    end
end

--- Gives whether it was on before. The wrappers outlast a reload of the addon, so that they never pile up.
function core.SetOverhearing(wanted)
    local was = kept.stopOverhearing ~= nil
    if wanted and not was then
        kept.stopOverhearing = {}
        for index, name in ipairs({ "print", "Msg", "MsgN", "MsgC" }) do
            kept.stopOverhearing[index] = MCPWatch.Detour(_G, name, function(original, ...)
                local overhear = MCP.internal.Overhear
                if overhear then overhear(name, ...) end
                return original(...)
            end)
        end
    elseif was and not wanted then
        for _, undo in ipairs(kept.stopOverhearing) do
            undo()
        end
        kept.stopOverhearing = nil
    end
    return was
end

hook.Add("OnLuaError", "MCP_Capture", function(message)
    local text = string.gsub(tostring(message), "\n$", "")
    if not keepForCall("warnings", text) and records(ERRORS) then core.RecordEvent("error", text) end
end)
