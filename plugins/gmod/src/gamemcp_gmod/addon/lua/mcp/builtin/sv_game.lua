-- The session as a whole.
local core, kept = MCP.internal, MCP.kept

local KNOBS = {
    gravity = { convar = "sv_gravity", min = 0, max = 10000 },
    timescale = { convar = "host_timescale", min = 0.01, max = 10, cheat = true },
    phys_timescale = { convar = "phys_timescale", min = 0.01, max = 10 },
    fakelag = { convar = "net_fakelag", min = 0, max = 1000, cheat = true },
}

local function valueOf(name)
    local convar = GetConVar(name)
    return convar and core.Tidy(convar:GetFloat())
end

core.Implement("game_state", function()
    local players, tuning = {}, {}
    for index, each in ipairs(player.GetAll()) do
        players[index] = MCP.player.Identity(each)
        players[index].team = each:Team()
    end
    for name, knob in pairs(KNOBS) do
        tuning[name] = valueOf(knob.convar)
    end
    return {
        map = game.GetMap(),
        gamemode = engine.ActiveGamemode(),
        hostname = GetHostName(),
        singleplayer = game.SinglePlayer(),
        dedicated = game.IsDedicated(),
        maxplayers = game.MaxPlayers(),
        cheats_enabled = valueOf("sv_cheats") ~= 0,
        player_count = #players,
        bot_count = #player.GetBots(),
        human_count = #player.GetHumans(),
        players = players,
        tuning = tuning,
    }
end)

-- By convar: the value to go back to, and how to call that off.
kept.restores = kept.restores or {}

local function restore(convar)
    RunConsoleCommand(convar, tostring(kept.restores[convar].value))
    kept.restores[convar] = nil
end

function core.cleanups.knobs()
    for convar in pairs(kept.restores) do
        restore(convar)
    end
end

--- Of two temporary changes in a row, the second goes back to the value from before both.
local function planRestore(convar, before, seconds)
    local earlier = kept.restores[convar]
    if earlier then earlier.cancel() end
    kept.restores[convar] = seconds
        and {
            value = earlier and earlier.value or before,
            cancel = core.After(seconds, function() restore(convar) end),
        }
    return seconds and kept.restores[convar].value
end

core.Implement("game_set", function(args, ctx)
    local knobs, restoring = {}, {}
    for name, knob in pairs(KNOBS) do
        if args[name] then
            local requested = math.Clamp(args[name], knob.min, knob.max)
            local before = valueOf(knob.convar) or core.Unable("not_available", "This game has no %s.", knob.convar)
            knobs[name] = { convar = knob.convar, requested = requested, before = before }
            knobs[name].clamped_from = requested ~= args[name] and args[name] or nil
        end
    end
    if next(knobs) == nil then core.Refuse("Pass gravity, timescale, phys_timescale or fakelag.") end
    for name, row in pairs(knobs) do
        if IsConCommandBlocked(row.convar) then
            row.note = "The engine blocks this from Lua. Ask the user to type it in the console."
        else
            RunConsoleCommand(row.convar, tostring(row.requested))
            restoring[name] = planRestore(row.convar, row.before, args.restore_after)
        end
    end
    local function readAll()
        local values = {}
        for _, row in SortedPairs(knobs) do
            row.value = valueOf(row.convar)
            row.took, values[#values + 1] = row.took or core.SameValue(row.value, row.requested), row.value
        end
        return table.concat(values, " ")
    end
    return core.Await(ctx, core.UntilSteady(readAll), function(wait)
        for name, row in pairs(knobs) do
            row.changed = row.value ~= row.before
            if not row.took and KNOBS[name].cheat then
                row.note = row.note or "It needs sv_cheats 1, which only the user can set."
            end
        end
        local planned = args.restore_after and { after_seconds = args.restore_after, to = core.json.Object(restoring) }
        return { knobs = knobs, stabilized = wait.settled, restore = planned }
    end)
end)
