local core = MCP.internal

local function stateOf(subject)
    local state = core.AddFields(
        MCP.player.Identity(subject),
        subject,
        { "health", "velocity", "speed", "movetype", "model_scale" }
    )
    local weapon, mins, maxs = subject:GetActiveWeapon(), subject:GetCollisionBounds()
    state.team, state.alive = subject:Team(), subject:Alive()
    state.max_health, state.armor = subject:GetMaxHealth(), subject:Armor()
    state.pos, state.eye_pos = subject:GetPos(), subject:EyePos()
    state.eye_angles, state.aim, state.view_offset =
        subject:EyeAngles(), subject:GetAimVector(), subject:GetCurrentViewOffset()
    state.on_ground, state.water_level = subject:IsOnGround(), subject:WaterLevel()
    state.crouching, state.ducking = subject:Crouching(), subject:IsFlagSet(FL_ANIMDUCKING)
    state.frozen, state.godmode = subject:IsFlagSet(FL_FROZEN), subject:IsFlagSet(FL_GODMODE)
    state.hull, state.model = { mins = mins, maxs = maxs }, subject:GetModel()
    state.sequence, state.sequence_name = subject:GetSequence(), subject:GetSequenceName(subject:GetSequence())
    state.player_color, state.weapon_color = subject:GetPlayerColor(), subject:GetWeaponColor()
    state.active_weapon = IsValid(weapon) and { class = weapon:GetClass(), entindex = weapon:EntIndex() } or nil
    return state
end

core.Implement("player_state", function(args) return core.DescribePlayers(args, "players", stateOf) end)
