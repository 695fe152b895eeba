-- The file bridge: hosts drop requests into data/mcp/<realm>/in, and we answer in out.
local core = MCP.internal
local json = core.json

local REALM = MCP.util.RealmName()
local INBOX, OUTBOX = "mcp/" .. REALM .. "/in/", "mcp/" .. REALM .. "/out/"
local ACTIVE_SECONDS = 30
-- A client may draw hundreds of frames a second.
local LEAST_GAP = 0.004
-- What is left of a burst waits for the next frame, so that the game stays playable.
local FRAME_BUDGET = 0.05
local SMALL_ANSWER_BYTES = 32768
local MAX_ANSWER_BYTES = 64 * 1024 * 1024

local idleGap =
    CreateConVar("mcp_poll_interval", "0.25", FCVAR_ARCHIVE, "Seconds between polls while no host is active.")

core.bridge = core.bridge or { lastRequest = -math.huge, nextPoll = 0, backlog = {} }
local bridge = core.bridge

local function write(path, text)
    if file.Write(path, text) == false then
        ErrorNoHalt("[MCP] Cannot write data/" .. path .. ". Is the disk full, or the folder read-only?\n")
    end
end

local function writeManifest(stopped)
    local manifest = core.Manifest()
    manifest.boot_id, manifest.stopped, manifest.dedicated = bridge.bootId, stopped, SERVER and game.IsDedicated()
    core.manifestDue = nil
    write("mcp/manifest_" .. REALM .. ".json", json.Encode(MCP.util.Serialize(manifest, { max_depth = 70 })))
end

local function sessionOf(request) return string.match(request.id, "^(.-)__") or request.id end

-- While the requests of one file are served, their small answers gather here for one file too.
local gathered

--- One that the host would refuse is not put together: that could freeze the game, or use up its memory.
local function answerText(id, result)
    local text = json.Encode({ id = id, result = result }, MAX_ANSWER_BYTES)
    if text then return text end
    local problem = "It ran, but its result is over " .. MAX_ANSWER_BYTES .. " bytes. Ask for less."
    local refusal = { ok = false, code = "reply_too_large", error = problem }
    refusal._mcp_passive, refusal._mcp_dropped = result._mcp_passive, result._mcp_dropped
    return json.Encode({ id = id, result = refusal })
end

local function serve(request)
    local session = sessionOf(request)
    core.MeetHost(session)
    core.Dispatch(request.function_id, istable(request.args) and request.args or {}, session, function(result)
        local events, lost = core.TakeUnseenEvents(session)
        result._mcp_passive, result._mcp_dropped = events[1] and events, lost > 0 and lost or nil
        -- So that a host knows of a tool as soon as the call that added it returns.
        if core.manifestDue then writeManifest() end
        local text = answerText(request.id, result)
        if gathered and gathered.session == session and #text <= SMALL_ANSWER_BYTES then
            gathered.name, gathered[#gathered + 1] = gathered.name or request.id, text
        else
            write(OUTBOX .. request.id .. ".json", text)
        end
    end)
end

local function isWellFormed(request)
    return istable(request)
        and isstring(request.id)
        and #request.id <= 200
        and string.find(request.id, "^[%w._-]+$") ~= nil
        and not string.find(request.id, "..", 1, true)
end

local function isFrameOver(now) return MCP.internal ~= core or SysTime() - now > FRAME_BUDGET end

--- Serves what is left of a file that had several requests.
local function serveBacklog(now)
    local backlog = bridge.backlog
    if not backlog[1] then return end
    gathered = { session = sessionOf(backlog[1]) }
    repeat
        ProtectedCall(serve, table.remove(backlog, 1))
    until not backlog[1] or isFrameOver(now)
    local answers = gathered
    gathered = nil
    if answers[1] then
        write(OUTBOX .. answers.name .. ".shared.json", '{"answers":[' .. table.concat(answers, ",") .. "]}")
    end
end

local function poll(now)
    serveBacklog(now)
    if bridge.backlog[1] or MCP.internal ~= core then return end
    for _, name in ipairs(file.Find(INBOX .. "*.json", "DATA", "nameasc") or {}) do
        -- A locked file reads as nil and waits. One that we could not delete was withdrawn, or would run twice.
        local text = file.Read(INBOX .. name, "DATA")
        if text and file.Delete(INBOX .. name) ~= false then
            bridge.lastRequest = now
            local request = json.Decode(text)
            if isWellFormed(request) then serve(request) end
            for _, each in ipairs(request and istable(request.requests) and request.requests or {}) do
                if isWellFormed(each) then table.insert(bridge.backlog, each) end
            end
            serveBacklog(now)
        end
        if isFrameOver(now) then return end
    end
end

local function open()
    -- Requests from before this start must never run, and hosts notice the restart by their files being gone.
    for _, folder in ipairs({ INBOX, OUTBOX }) do
        file.CreateDir(folder)
        for _, name in ipairs(file.Find(folder .. "*.json", "DATA") or {}) do
            file.Delete(folder .. name)
        end
    end
    bridge.bootId = string.format("%x-%x", os.time(), math.floor(SysTime() * 1e6) % 0x7FFFFFFF)
    writeManifest()
end

--- On somebody else's server, the switches would be theirs: there a client has no bridge.
local function mayOpen() return SERVER or (CLIENT and IsValid(LocalPlayer()) and LocalPlayer():IsListenServerHost()) end

function core.IsHostActive() return SysTime() - bridge.lastRequest < ACTIVE_SECONDS or next(core.openCalls) ~= nil end

function core.Start()
    bridge.started = true
    if mayOpen() then open() end
end

function core.EndAllWork(reason)
    for _, call in ipairs(table.GetKeys(core.openCalls)) do
        core.Interrupt(call, reason)
    end
    for _, cleanUp in pairs(core.cleanups) do
        ProtectedCall(cleanUp)
    end
end

function core.Stop(reason)
    bridge.started = false
    core.EndAllWork(reason)
end

function core.onPulse.bridge(now)
    if not bridge.started or now < bridge.nextPoll then return end
    if bridge.bootId then
        if core.manifestDue and now >= core.manifestDue then writeManifest() end
        poll(now)
    elseif mayOpen() then
        open()
    end
    bridge.nextPoll = now + (core.IsHostActive() and LEAST_GAP or math.Clamp(idleGap:GetFloat(), 0.05, 1))
end

hook.Add("ShutDown", "MCP_Bridge", function()
    core.Stop("The game is changing map or quitting.")
    if bridge.bootId then writeManifest(true) end
end)
