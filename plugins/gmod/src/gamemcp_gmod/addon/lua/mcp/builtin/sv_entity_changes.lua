-- Making, changing and removing entities.
local core = MCP.internal

local MAX_LISTED = 50
local POSE_FIELDS = { "angles", "velocity", "color", "movetype", "collision_group", "parent" }

--- A ragdoll has a body for each bone.
local function eachBody(entity, change)
    for index = 0, entity:GetPhysicsObjectCount() - 1 do
        local body = entity:GetPhysicsObjectNum(index)
        if IsValid(body) then change(body) end
    end
end

local function setColor(entity, color)
    entity:SetColor(color)
    entity:SetRenderMode(color.a < 255 and RENDERMODE_TRANSCOLOR or RENDERMODE_NORMAL)
end

local function setFrozen(entity, frozen)
    eachBody(entity, function(body)
        body:EnableMotion(not frozen)
        if not frozen then body:Wake() end
    end)
end

local function setPosition(entity, position)
    -- A ragdoll follows its bones, whatever the entity is told.
    if entity:IsRagdoll() then
        local shift = position - entity:GetPos()
        eachBody(entity, function(body) body:SetPos(body:GetPos() + shift, true) end)
    end
    entity:SetPos(position)
end

local function setVelocity(entity, velocity)
    if not core.PhysicsOf(entity) then return entity:SetLocalVelocity(velocity) end
    eachBody(entity, function(body)
        body:Wake()
        body:SetVelocity(velocity)
    end)
end

-- In the order that they are applied: velocity takes only once the entity is unfrozen.
local CHANGES = {
    { "pos", setPosition },
    { "angles", function(entity, value) entity:SetAngles(value) end },
    { "color", setColor },
    { "material", function(entity, value) entity:SetMaterial(value) end },
    { "skin", function(entity, value) entity:SetSkin(value) end },
    { "model_scale", function(entity, value) entity:SetModelScale(value, 0) end },
    { "nodraw", function(entity, value) entity:SetNoDraw(value) end },
    { "movetype", function(entity, value) entity:SetMoveType(value) end },
    { "collision_group", function(entity, value) entity:SetCollisionGroup(value) end },
    { "parent", function(entity, value) entity:SetParent(value) end },
    { "frozen", setFrozen, physical = true },
    { "mass", function(entity, value) core.PhysicsOf(entity):SetMass(value) end, physical = true },
    {
        "gravity",
        function(entity, value)
            eachBody(entity, function(body) body:EnableGravity(value) end)
        end,
        physical = true,
    },
    {
        "wake",
        function(entity)
            eachBody(entity, function(body) body:Wake() end)
        end,
        physical = true,
    },
    { "velocity", setVelocity },
}

--- The arguments as the engine's own types.
local function readChanges(args)
    local values = table.Copy(args)
    values.pos, values.velocity = core.VectorArg(args, "pos"), core.VectorArg(args, "velocity")
    values.angles, values.color = core.AngleArg(args, "angles"), core.ColorArg(args, "color")
    values.movetype = core.EnumArg(args, "movetype", "MOVETYPE_")
    values.collision_group = core.EnumArg(args, "collision_group", "COLLISION_GROUP_")
    values.parent = args.parent == -1 and NULL or core.EntityArg(args, "parent")
    values.wake = args.wake or nil
    return values
end

local function obstacleTo(change, entity)
    local body = core.PhysicsOf(entity)
    if change.physical and not body then return "it has no physics object" end
    if change[1] == "velocity" and body and not body:IsMotionEnabled() then
        return "it is frozen: pass frozen false too"
    end
end

local function applyChanges(entity, values)
    local applied, skipped = {}, {}
    for _, change in ipairs(CHANGES) do
        local field, apply = change[1], change[2]
        if values[field] ~= nil then
            local obstacle = obstacleTo(change, entity)
            if obstacle then
                skipped[#skipped + 1] = { field = field, why = obstacle }
            else
                apply(entity, values[field])
                applied[#applied + 1] = field
            end
        end
    end
    return applied, skipped
end

local function poseOf(entity)
    local pose, body = core.AddFields(core.Brief(entity), entity, POSE_FIELDS), core.PhysicsOf(entity)
    pose.pos, pose.has_physics, pose.frozen = entity:GetPos(), body ~= nil, body ~= nil and not body:IsMotionEnabled()
    pose.parent = pose.parent or false
    pose.mass = body and core.Tidy(body:GetMass())
    return pose
end

local function readKeyValues(class, args)
    local keyValues = {}
    for key, value in pairs(args.keyvalues or {}) do
        keyValues[tostring(key)] = isbool(value) and (value and "1" or "0") or tostring(value)
        core.GuardKeyValue(class, tostring(key), keyValues[tostring(key)])
    end
    return keyValues
end

core.Implement("entity_create", function(args)
    local class, values = args.class or "prop_physics", readChanges(args)
    core.GuardClass(class)
    local keyValues = readKeyValues(class, args)
    if not MCP.kept.worldReady then core.Unable("still_loading", "The map is still loading. Try again in a moment.") end
    local needsModel = string.find(class, "^prop_physics")
        or string.find(class, "^prop_dynamic")
        or class == "prop_ragdoll"
    if needsModel and not (args.model or keyValues.model) then core.Refuse("%s needs a model.", class) end
    if args.model and not util.IsValidModel(args.model) then
        core.Refuse("'%s' is not a model that the server has. Look for one with file_find_sv.", args.model)
    end

    local entity = ents.Create(class)
    if not IsValid(entity) then
        core.Refuse("There is no entity class '%s', or the map has no room for more.", class)
    end
    entity.mcp_spawned, entity.mcp_spawn_tag = true, args.tag
    if args.model then entity:SetModel(args.model) end
    entity:SetPos(values.pos)
    if values.angles then entity:SetAngles(values.angles) end
    for key, value in SortedPairs(keyValues) do
        entity:SetKeyValue(key, value)
    end
    -- Some entities set up their touching as they spawn, and lose it when they are attached later.
    if values.parent then entity:SetParent(values.parent) end
    entity:Spawn()
    entity:Activate()
    if not IsValid(entity) or entity:IsMarkedForDeletion() then
        return { ok = false, code = "spawn_failed", error = "It removed itself as it spawned. engine_log may say why." }
    end
    if string.find(class, "^prop_physics") and not core.PhysicsOf(entity) then
        entity:Remove()
        return { ok = false, code = "spawn_failed", error = "That model has no physics. Use the class prop_dynamic." }
    end
    values.pos, values.angles, values.parent = nil, nil, nil
    -- An NPC's physics object only shadows it, and freezing that would not hold the NPC.
    if args.frozen == nil and core.PhysicsOf(entity) and not entity:IsNPC() then values.frozen = true end
    local _, skipped = applyChanges(entity, values)
    local result = poseOf(entity)
    result.creation_id, result.tag, result.skipped = entity:GetCreationID(), args.tag, skipped[1] and skipped
    return result
end)

local function refuseParentLoop(entity, parent)
    while IsValid(parent) do
        if parent == entity then
            core.Refuse("An entity cannot be attached to itself, or to one of its own children.")
        end
        parent = parent:GetParent()
    end
end

core.Implement("entity_set", function(args, ctx)
    local entity, values = core.EntityArg(args, "index"), readChanges(args)
    if entity:IsPlayer() then core.Refuse("That is a player. Use player_set_sv.") end
    refuseParentLoop(entity, values.parent)
    local start = entity:GetPos()
    local applied, skipped = applyChanges(entity, values)
    if #applied + #skipped == 0 then core.Refuse("Pass at least one thing to change.") end

    local function isStill()
        -- Something that was just thrown is not meant to come to rest.
        return not IsValid(entity) or values.velocity ~= nil or entity:GetVelocity():Length() < 1
    end
    return core.Await(ctx, { seconds = 2, stable_for = 0.1, check = isStill }, function(wait)
        if not IsValid(entity) then
            return {
                ok = false,
                code = "entity_gone",
                applied = applied,
                error = "The entity was removed after the change.",
            }
        end
        local result = poseOf(entity)
        result.applied, result.skipped, result.settle_time = applied, skipped, math.Round(wait.elapsed, 2)
        result.settled = wait.settled and entity:GetVelocity():Length() < 1
        if values.pos then
            result.start_pos, result.requested_pos, result.in_solid =
                core.Triple(start), args.pos, core.IsInSolid(entity, MASK_SOLID)
            result.moved_after_place = math.Round(values.pos:Distance(result.pos), 1)
        end
        return result
    end)
end)

--- Removing a player's view model or hands breaks them until they reconnect.
local function isRemovable(entity)
    local class = entity:GetClass()
    return not (
        entity:IsPlayer()
        or class == "predicted_viewmodel"
        or class == "viewmodel"
        or class == "gmod_hands"
        or class == "player_manager"
        or class == "gmod_gamerules"
        or class == "soundent"
    )
end

local function isSelected(entity, args)
    if args.tag then return entity.mcp_spawn_tag == args.tag end
    if args.mcp_spawned then return entity.mcp_spawned == true end
    return core.MatchesKind(entity, args)
end

--- Settle options that hold once none of the entities is left. Removal lands on a later tick.
function core.UntilGone(entities)
    local function remaining()
        local count = 0
        for _, entity in ipairs(entities) do
            if IsValid(entity) then count = count + 1 end
        end
        return count
    end
    return { seconds = 5, check = function() return remaining() == 0 end }, remaining
end

core.Implement("entity_remove", function(args, ctx)
    local selector = core.ExactlyOne(args, "index", "class", "model", "tag", "mcp_spawned")
    if args[selector] == "" then core.Refuse("%s is empty.", selector) end
    local one, targets, rows = core.EntityArg(args, "index"), {}, {}
    if one and not isRemovable(one) then
        core.Refuse("The game cannot do without that %s. Bots are removed with bot_remove_sv.", one:GetClass())
    end
    for _, entity in ipairs(one and { one } or ents.GetAll()) do
        if IsValid(entity) and isRemovable(entity) and isSelected(entity, args) then
            targets[#targets + 1], rows[#rows + 1] = entity, core.Brief(entity)
            entity:Remove()
        end
    end
    local untilGone, remaining = core.UntilGone(targets)
    return core.Await(ctx, untilGone, function(wait)
        local result =
            { selector = selector, matched = #targets, removed = #targets - remaining(), settled = wait.settled }
        return core.SetCapped(result, "entities", rows, MAX_LISTED)
    end)
end)
