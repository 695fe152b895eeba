-- Runs a tool that the server has passed on, under this player's own switches.
local core = MCP.internal

local function answer(request, result, events)
    if core.Transfer({ token = request.token, result = result, events = events }) then return end
    local problem = "It ran, but its result is over " .. core.MAX_TRANSFER_BYTES .. " bytes. Ask for less."
    core.Transfer({ token = request.token, result = { ok = false, code = "reply_too_large", error = problem } })
end

local function serve(request)
    local objection = not core.SettleRole() and "The player is still loading." or core.Objection({}, {})
    if objection then return answer(request, { ok = false, error = objection, executed = false }) end
    core.SetAwake(true)
    if core.IsGuest() and not MCP.kept.toldPlayer then
        MCP.kept.toldPlayer = true
        MsgN("[MCP] The server's assistant is using your client. To stop it, run: mcp_client_enable 0")
    end
    local session = tostring(request.session)
    core.MeetHost(session)
    core.suppliedSources = request.sources
    core.Dispatch(request.function_id, request.args or {}, session, function(result)
        answer(request, result, (core.TakeUnseenEvents(session)))
    end)
    core.suppliedSources = nil
end

core.OnTransfer(serve, function() return true end)
