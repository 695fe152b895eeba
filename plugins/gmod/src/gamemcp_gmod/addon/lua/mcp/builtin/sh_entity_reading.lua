-- Finding and describing entities.
local core = MCP.internal

local ALL_FIELDS = table.GetKeys(core.entityFields)
local TABLE_LIMITS = { max_depth = 4, max_nodes = 500 }
local MAX_NETWORK = 200

local function boundsOf(entity)
    return { obb_mins = entity:OBBMins(), obb_maxs = entity:OBBMaxs(), obb_center = entity:OBBCenter() }
end

local function centreOf(args, mins, maxs)
    local source = core.AtMostOne(args, "point", "around")
    if source == "point" then return core.VectorArg(args, "point"), source end
    if source == "around" then return core.EntityArg(args, "around"):GetPos(), source end
    if mins then return (mins + maxs) / 2, "box" end
    if core.DefaultPlayer() then return core.DefaultPlayer():GetPos(), "host" end
    if args.radius then core.Refuse("radius needs point or around here: there is no host player to measure from.") end
end

core.Implement("entity_find", function(args)
    if not (args.class or args.model or args.point or args.around or args.radius or args.box or args.all) then
        core.Refuse("Pass a filter (class, model, radius or box), a centre (point or around), or all.")
    end
    local mins, maxs = core.HullArgs(args.box or {})
    local centre, source = centreOf(args, mins, maxs)
    local matches = {}
    for _, entity in ipairs(mins and ents.FindInBox(mins, maxs) or ents.GetAll()) do
        if IsValid(entity) and core.MatchesKind(entity, args) then
            local distance = centre and centre:Distance(entity:GetPos())
            if not args.radius or distance <= args.radius then
                matches[#matches + 1] = { entity = entity, distance = distance, order = #matches }
            end
        end
    end
    table.sort(matches, function(a, b)
        if a.distance ~= b.distance then return a.distance < b.distance end
        return a.order < b.order
    end)
    local rows = {}
    for index = 1, math.min(#matches, args.limit or 25) do
        local entity, distance = matches[index].entity, matches[index].distance
        local row = core.AddFields(core.Brief(entity), entity, args.include_fields or {})
        row.pos, row.distance = entity:GetPos(), distance and math.Round(distance, 1)
        row.bounds = args.include_bounds and boundsOf(entity) or nil
        rows[index] = row
    end
    local result = { results = rows, total_matched = #matches, returned = #rows, capped = #rows < #matches }
    result.center, result.center_source = centre, source
    return result
end)

local function physicsOf(entity)
    local body = core.PhysicsOf(entity)
    return body
        and {
            mass = core.Tidy(body:GetMass()),
            motion_enabled = body:IsMotionEnabled(),
            gravity_enabled = body:IsGravityEnabled(),
            asleep = body:IsAsleep(),
            velocity = body:GetVelocity(),
            angular_velocity = body:GetAngleVelocity(),
        }
end

local function stateOf(entity)
    local state = core.AddFields(core.Brief(entity), entity, ALL_FIELDS)
    local mins, maxs = entity:GetCollisionBounds()
    state.valid, state.creation_id, state.dormant = true, entity:GetCreationID(), entity:IsDormant()
    state.is_player, state.is_npc = entity:IsPlayer(), entity:IsNPC()
    state.is_weapon, state.is_ragdoll = entity:IsWeapon(), entity:IsRagdoll()
    state.pos, state.world_center, state.max_health = entity:GetPos(), entity:WorldSpaceCenter(), entity:GetMaxHealth()
    state.solid = MCP.util.DecodeEnum("SOLID_", entity:GetSolid())
    state.solid_flags = MCP.util.DecodeBits("FSOLID_", entity:GetSolidFlags())
    state.effects = MCP.util.DecodeBits("EF_", entity:GetEffects())
    state.bounds, state.collision_bounds = boundsOf(entity), { mins = mins, maxs = maxs }
    state.physics, state.children_count = physicsOf(entity), #entity:GetChildren()
    state.owner = IsValid(entity:GetOwner()) and core.Brief(entity:GetOwner()) or nil
    state.parent_local = state.parent and { pos = entity:GetLocalPos(), angles = entity:GetLocalAngles() }
    return state
end

--- The three kinds: SetNW*, SetNW2* and NetworkVar.
local function addNetworked(state, entity)
    local second, declared = {}, {}
    for name, entry in pairs(entity:GetNW2VarTable()) do
        second[name] = entry.value
    end
    -- GetNetworkVars leaves out those that hold an entity. Each has a getter, and is a field of `dt`.
    for key in pairs(istable(entity.dt) and entity:GetTable() or {}) do
        local name = isstring(key) and string.match(key, "^Get(.+)")
        if name then declared[name] = entity.dt[name] end
    end
    for name, value in pairs(MCP.util.Getter(entity)("GetNetworkVars") or {}) do
        declared[name] = value
    end
    for field, values in pairs({ nw_vars = entity:GetNWVarTable(), nw2_vars = second, network_vars = declared }) do
        state[field] = core.json.Object(MCP.util.Serialize(values))
    end
end

core.Implement("entity_state", function(args)
    if args.entindex == 0 then
        return { index = 0, valid = false, class = "worldspawn", note = "This is the world." }
    end
    local entity = Entity(args.entindex)
    if not IsValid(entity) then
        local note = CLIENT and "It does not exist, or has never been in this client's view." or nil
        return { index = args.entindex, valid = false, note = note }
    end
    local state = stateOf(entity)
    if args.include_table then
        state.entity_table = core.json.Object(MCP.util.Serialize(entity:GetTable(), TABLE_LIMITS))
    end
    if args.include_nw_vars then addNetworked(state, entity) end
    if args.include_constraints then
        if SERVER then table.Merge(state, core.DescribeConstraints(entity)) end
        if CLIENT then state.note = "Only the server knows constraints: use constraint_find_sv." end
    end
    return state
end)

if SERVER then
    core.Implement("constraint_find", function(args)
        local entity, network = core.EntityArg(args, "entindex"), {}
        for _, member in pairs(constraint.GetAllConstrainedEntities(entity) or {}) do
            if member ~= entity and IsValid(member) then network[#network + 1] = core.Brief(member) end
        end
        table.sort(network, function(a, b) return a.index < b.index end)
        local result = core.DescribeConstraints(entity)
        result.entindex, result.class, result.valid, result.network_count =
            entity:EntIndex(), entity:GetClass(), true, #network
        return core.SetCapped(result, "network", network, MAX_NETWORK)
    end)
end
