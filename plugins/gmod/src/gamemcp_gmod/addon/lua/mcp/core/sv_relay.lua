-- Passes a client tool's call to a chosen player, and brings back the answer. Only data comes back.
local core = MCP.internal

local LONGEST_WAIT = 90
local OPT_IN = "run 'mcp_client_enable 1' in their own console"

local questions = {}
-- When each player was last asked to run each function.
local asked = setmetatable({}, { __mode = "k" })

local function hasOptedIn(subject) return subject:GetInfoNum("mcp_client_enable", 0) ~= 0 end

local function volunteers()
    local found = {}
    for _, subject in ipairs(player.GetHumans()) do
        if hasOptedIn(subject) and not subject:IsListenServerHost() then found[#found + 1] = subject end
    end
    return found
end

--- The players, other than the host, who have opted in.
function core.Guests()
    local rows = {}
    for index, subject in ipairs(volunteers()) do
        rows[index] = MCP.player.Identity(subject)
    end
    return rows
end

--- Whether a player may speak for a tool's client half: the host, or one who was lately asked to run it.
function core.SpeaksFor(sender, functionId, seconds)
    local at = asked[sender] and asked[sender][functionId]
    return sender:IsListenServerHost() or (at ~= nil and SysTime() - at < seconds)
end

local function chosenPlayer(wanted)
    local options = { allow_all = false }
    local found = MCP.player.Resolve({ steamid = wanted }, options)
        or (tonumber(wanted) and MCP.player.Resolve({ userid = wanted }, options))
        or core.PlayersArg({ name = wanted }, options)
    if found[1]:IsBot() then core.Refuse("%s is a bot, and bots have no client.", found[1]:Nick()) end
    if not (found[1]:IsListenServerHost() or hasOptedIn(found[1])) then
        core.Unable("not_opted_in", "%s has not opted in. Ask them to %s.", found[1]:Nick(), OPT_IN)
    end
    return found[1]
end

local function onlyVolunteer()
    local found = volunteers()
    if #found == 0 then
        core.Unable("no_client_realm", "A dedicated server has no client of its own. Ask a player to %s.", OPT_IN)
    end
    if #found > 1 then core.Refuse("Several players have opted in. Pass on_player: %s.", core.NamesOf(found)) end
    return found[1]
end

--- A client has only the copies that it downloaded on joining, so a reload brings the server's.
local function sourcesOf(paths)
    local sources = core.json.Object()
    for _, path in ipairs(paths or {}) do
        path = core.LuaPathArg({ path = path }, "path")
        sources[path] = file.Read(path, "LUA")
    end
    return sources
end

local function isAsked(sender)
    for _, question in pairs(questions) do
        if question.target == sender then return true end
    end
    return false
end

core.OnTransfer(function(answer, sender)
    local question = questions[answer.token or ""]
    if question and question.target == sender then question.answer = question.answer or answer end
end, isAsked)

local function resultOf(answer, identity, session)
    local result = istable(answer.result) and answer.result or { ok = false, error = "The client sent no result." }
    for index, event in ipairs(istable(answer.events) and answer.events or {}) do
        if index > 200 or not istable(event) then break end
        local kind = (event.kind == "error" or event.kind == "job") and event.kind or "print"
        core.RecordEvent(kind, tostring(event.text), { player = identity.name })
    end
    -- Beside `content`, a path is read from this machine's disk, so a client never chooses it.
    if result.content ~= nil then result.path = nil end
    if isstring(result.unsaved_jpeg) then
        result = core.WithSavedScreenshot(result, util.Base64Decode(result.unsaved_jpeg) or "", session)
    end
    result.on_player = identity.name
    return result
end

core.Control("_relay", false, function(args, ctx)
    local target = args.player and chosenPlayer(tostring(args.player)) or onlyVolunteer()
    local token, question, identity = core.NewHandle("question"), { target = target }, MCP.player.Identity(target)
    local request = { token = token, function_id = args.function_id, args = args.args, session = ctx.session }
    request.sources = sourcesOf(args.sources)
    if not core.Transfer(request, target) then
        core.Unable("too_large", "A call to a player's client may have %d bytes at most.", core.MAX_TRANSFER_BYTES)
    end
    questions[token], asked[target] = question, asked[target] or {}
    asked[target][tostring(args.function_id)] = SysTime()
    ctx.onCancel(function() questions[token] = nil end)
    local function isOver() return question.answer or not IsValid(target) end
    local seconds = math.min(tonumber(args.seconds) or LONGEST_WAIT, LONGEST_WAIT)
    return core.Await(ctx, { seconds = seconds, stop = isOver }, function()
        questions[token] = nil
        if question.answer then return resultOf(question.answer, identity, ctx.session) end
        local problem = identity.name .. " did not answer: they left, or their game is frozen. The call may have run."
        return { ok = false, code = "no_answer", executed = "unknown", error = problem }
    end)
end).longest = LONGEST_WAIT + 5
