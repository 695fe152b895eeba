local core = MCP.internal

local CROUCH_SECONDS = 1

core.Implement("bot_spawn", function(args, ctx)
    local count, name = args.count or 1, args.name or "MCPBot"
    if name == "" or #name > 28 or string.find(name, '[%c";]') then
        core.Refuse("name must have 1 to 28 bytes, with no quotes or semicolons.")
    end
    local free = game.MaxPlayers() - player.GetCount()
    if game.SinglePlayer() or free < 1 then
        core.Unable(
            "no_free_slot",
            "All %d player slots are taken. Start the game again with a higher maxplayers.",
            game.MaxPlayers()
        )
    end
    local bots = {}
    for number = 1, math.min(count, free) do
        local bot = player.CreateNextBot(count > 1 and name .. number or name)
        if IsValid(bot) then bots[#bots + 1] = bot end
    end
    -- A new bot crouches a few ticks after it joins, and stays so until it spawns once more after that.
    local respawned = {}
    local function areStanding(elapsed)
        local all = true
        for _, bot in ipairs(bots) do
            if IsValid(bot) and not respawned[bot] and (bot:IsFlagSet(FL_DUCKING) or elapsed > CROUCH_SECONDS) then
                respawned[bot] = true
                bot:Spawn()
            end
            all = all and (not IsValid(bot) or (respawned[bot] and bot:Alive()))
        end
        return all
    end
    return core.Await(ctx, { seconds = 3, check = areStanding }, function()
        local rows = {}
        for _, bot in ipairs(bots) do
            if IsValid(bot) then rows[#rows + 1] = MCP.player.Identity(bot) end
        end
        if #rows == 0 then
            return { ok = false, code = "spawn_failed", error = "No bot joined. engine_log may say why." }
        end
        local note = #rows < count and string.format("Only %d of %d found a slot.", #rows, count) or nil
        return { spawned = rows, count = #rows, total_bots = #player.GetBots(), note = note }
    end)
end)

core.Implement("bot_remove", function(args, ctx)
    local bots, rows = core.ExactlyOne(args, "all", "name", "userid", "entindex") == "all" and player.GetBots(), {}
    bots = bots or core.PlayersArg(args)
    for index, bot in ipairs(bots) do
        if not bot:IsBot() then core.Refuse("%s is not a bot.", bot:Nick()) end
        rows[index] = MCP.player.Identity(bot)
        -- Removing a player's entity crashes the server.
        bot:Kick("Removed through MCP")
    end
    return core.Await(
        ctx,
        (core.UntilGone(bots)),
        function(wait) return { removed = rows, remaining_bots = #player.GetBots(), settled = wait.settled } end
    )
end)
