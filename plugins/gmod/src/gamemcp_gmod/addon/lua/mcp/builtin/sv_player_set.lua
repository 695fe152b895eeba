local core = MCP.internal

local function toggle(value, turnOn, turnOff)
    if value == true then turnOn() end
    if value == false then turnOff() end
end

local function applyHolds(subject, args)
    toggle(args.lock, function() subject:Lock() end, function() subject:UnLock() end)
    if args.lock_controls ~= nil then subject:Freeze(args.lock_controls) end
    if args.noclip or args.pin then
        subject:SetMoveType(args.pin and MOVETYPE_NONE or MOVETYPE_NOCLIP)
    elseif not args.lock and (args.noclip == false or args.pin == false) then
        subject:SetMoveType(MOVETYPE_WALK)
    end
end

local function applyLoadout(subject, args, result)
    if args.health then subject:SetHealth(args.health) end
    if args.armor then subject:SetArmor(args.armor) end
    if args.give_weapon then
        local given = subject:Give(args.give_weapon)
        result.gave_weapon = subject:HasWeapon(args.give_weapon) and args.give_weapon
        -- Give() spawns any class at all, and leaves it lying there if it cannot be picked up.
        if IsValid(given) and not given:IsWeapon() then given:Remove() end
    end
    if args.select_weapon and subject:HasWeapon(args.select_weapon) then
        subject:SelectWeapon(args.select_weapon)
    elseif args.select_weapon then
        result.note = args.select_weapon .. " was not selected: the player does not have it. Pass give_weapon too."
    end
end

local function describeOutcome(subject, result, position)
    local weapon = subject:GetActiveWeapon()
    result.final = core.PoseOf(subject)
    result.on_ground, result.in_solid = subject:IsOnGround(), core.IsInSolid(subject, MASK_PLAYERSOLID)
    result.movetype, result.pinned = core.entityFields.movetype(subject), subject:GetMoveType() == MOVETYPE_NONE
    result.controls_locked, result.godmode = subject:IsFlagSet(FL_FROZEN), subject:IsFlagSet(FL_GODMODE)
    result.health, result.armor = subject:Health(), subject:Armor()
    result.active_weapon = IsValid(weapon) and weapon:GetClass()
    result.player_color, result.weapon_color = subject:GetPlayerColor(), subject:GetWeaponColor()
    if position then
        result.requested_pos = core.Triple(position)
        result.moved_after_place = math.Round(position:Distance(subject:GetPos()), 1)
    end
    return result
end

core.Implement("player_set", function(args, ctx)
    local subject = core.PlayersArg(args, { allow_all = false })[1]
    local position, aim = core.VectorArg(args, "pos"), core.AimArg(args)
    local playerColor, weaponColor = core.VectorArg(args, "player_color"), core.VectorArg(args, "weapon_color")
    core.AtMostOne(args, "noclip", "pin")
    if table.Count(args) < 2 then core.Refuse("Pass at least one thing to change.") end
    if args.give_weapon then core.GuardClass(args.give_weapon) end
    if (position or aim) and not (subject:Alive() or args.respawn) then
        core.Unable("player_dead", "%s is dead, and cannot be moved or aimed. Pass respawn too.", subject:Nick())
    end

    local result = { target = MCP.player.Identity(subject), start = core.PoseOf(subject) }
    if args.respawn then
        subject:Spawn()
        result.respawned = true
    end
    applyHolds(subject, args)
    if position then
        if subject:InVehicle() then subject:ExitVehicle() end
        subject:SetPos(position)
    end
    -- On a player, SetVelocity adds.
    if args.kill_velocity ~= false then subject:SetVelocity(-subject:GetVelocity()) end
    if aim then
        result.requested_ang = core.Triple(aim(subject:EyePos()))
        subject:SetEyeAngles(aim(subject:EyePos()))
    end
    if playerColor then subject:SetPlayerColor(playerColor) end
    if weaponColor then subject:SetWeaponColor(weaponColor) end
    applyLoadout(subject, args, result)

    local function isAtRest()
        if not IsValid(subject) or subject:GetMoveType() ~= MOVETYPE_WALK then return true end
        return subject:IsOnGround() and subject:GetVelocity():Length() < 1
    end
    return core.Await(ctx, { seconds = 4, stable_for = 0.1, check = isAtRest }, function(wait)
        if not IsValid(subject) then
            return { ok = false, code = "player_left", error = "The player left the game." }
        end
        -- They may have fallen, which moves the target in their view.
        if aim and not args.angles then subject:SetEyeAngles(aim(subject:EyePos())) end
        result.settled, result.settle_time = wait.settled, math.Round(wait.elapsed, 2)
        return describeOutcome(subject, result, position)
    end)
end)
