-- Running Lua on one player's client. Code goes only from the server to the client, and only data comes back.
local core = MCP.internal

local ANSWER_SECONDS = 10

if CLIENT then
    core.Listen("run_lua", function(request, _, code)
        local call = { output = core.NewOutput() }
        local compiled = CompileString(code, "code", false)
        local answer = { ok = false, error = compiled }
        local wasOverhearing = core.SetOverhearing(true)
        if isfunction(compiled) then answer = select(2, core.Within(call, core.RunLua, compiled)) end
        core.SetOverhearing(wasOverhearing)
        answer.token = request.token
        if not core.Send("lua_result", core.AddOutput(answer, call.output)) then
            local problem = "It ran, but its result and output are over " .. core.MAX_MESSAGE_BYTES .. " bytes as JSON."
            core.Send("lua_result", { token = request.token, error = problem })
        end
    end)
end

if SERVER then
    local asked = {}

    local function wasAsked(sender)
        for _, question in pairs(asked) do
            if question.target == sender then return true end
        end
        return false
    end

    core.Listen("lua_result", function(answer, sender)
        local question = asked[answer.token or ""]
        if question and question.target == sender then question.answer = question.answer or answer end
    end, wasAsked)

    local function targetOf(args)
        local target
        if core.AtMostOne(args, "name", "userid", "entindex", "steamid") then
            target = core.PlayersArg(args)[1]
        else
            local humans = player.GetHumans()
            target = core.HostPlayer()
                or (#humans == 1 and humans[1])
                or core.Refuse("%d humans are connected. Choose one by name, userid, entindex or steamid.", #humans)
        end
        if target:IsBot() then core.Refuse("%s is a bot, and bots have no client.", target:Nick()) end
        return target
    end

    core.Implement("player_lua_run", function(args, ctx)
        local target, token = targetOf(args), core.NewHandle("question")
        local identity, question = MCP.player.Identity(target), { target = target }
        core.CodeArg(args, "code")
        if not core.Send("run_lua", { token = token }, target, args.code) then
            core.Refuse("code is over the %d bytes that a net message holds.", core.MAX_MESSAGE_BYTES)
        end
        asked[token] = question
        ctx.onCancel(function() asked[token] = nil end)
        local function isOver() return question.answer or not IsValid(target) end
        return core.Await(ctx, { seconds = ANSWER_SECONDS, stop = isOver }, function()
            asked[token] = nil
            local answer = question.answer
            if not answer then
                local problem = identity.name
                    .. " did not answer: they left, or are still loading. The code may have run."
                return { ok = false, code = "no_answer", executed = "unknown", error = problem }
            end
            -- Field by field: a client must not be able to shape the rest of the answer.
            local result =
                { ok = answer.ok == true, target = identity, returns = answer.returns, result = answer.result }
            result.output = answer.console
            if not result.ok then
                result.code, result.error = "lua_error", "On the client: " .. tostring(answer.error)
            end
            return result
        end)
    end)
end
