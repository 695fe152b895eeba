-- What the entity and trace tools share.
local core = MCP.internal

local MAX_CONSTRAINTS = 200

function core.Brief(entity)
    local index = entity:EntIndex()
    return { index = index, class = entity:GetClass(), model = entity:GetModel() }
end

function core.PhysicsOf(entity)
    local body = entity:GetPhysicsObject()
    return IsValid(body) and body or nil
end

--- One reader for each of an entity's optional fields.
core.entityFields = {
    angles = function(entity) return entity:GetAngles() end,
    velocity = function(entity) return entity:GetVelocity() end,
    speed = function(entity) return core.Tidy(entity:GetVelocity():Length()) end,
    color = function(entity) return entity:GetColor() end,
    material = function(entity) return entity:GetMaterial() end,
    skin = function(entity) return entity:GetSkin() end,
    health = function(entity) return entity:Health() end,
    nodraw = function(entity) return entity:GetNoDraw() end,
    model_scale = function(entity) return entity:GetModelScale() end,
    parent = function(entity) return IsValid(entity:GetParent()) and core.Brief(entity:GetParent()) or nil end,
    collision_group = function(entity) return MCP.util.DecodeEnum("COLLISION_GROUP_", entity:GetCollisionGroup()) end,
    movetype = function(entity) return MCP.util.DecodeEnum("MOVETYPE_", entity:GetMoveType()) end,
    name = function(entity)
        if entity:IsPlayer() then return entity:Nick() end
        if SERVER and entity:GetName() ~= "" then return entity:GetName() end
    end,
}

function core.AddFields(row, entity, names)
    for _, name in ipairs(names) do
        local reader = core.entityFields[name] or core.Refuse("There is no field '%s'.", tostring(name))
        row[name] = reader(entity)
    end
    return row
end

--- `*` stands for anything. A Lua pattern would take exponential time on many of them.
local function matchesWildcard(text, wildcard)
    local pieces = string.Explode("*", wildcard)
    local first, last = pieces[1], pieces[#pieces]
    if #pieces == 1 then return text == wildcard end
    if string.sub(text, 1, #first) ~= first then return false end
    local at = #first + 1
    for index = 2, #pieces - 1 do
        local start = string.find(text, pieces[index], at, true)
        if not start then return false end
        at = start + #pieces[index]
    end
    return #text - #last + 1 >= at and string.sub(text, #text - #last + 1) == last
end

--- Whether an entity passes the `class` and `model` filters, where they are given.
function core.MatchesKind(entity, args)
    return (args.class == nil or matchesWildcard(string.lower(entity:GetClass()), string.lower(args.class)))
        and core.Contains(entity:GetModel() or "", args.model)
end

--- A ray, or a swept box if the request has `mins`.
function core.Trace(request) return request.mins and util.TraceHull(request) or util.TraceLine(request) end

function core.IsInSolid(entity, mask)
    local position, mins, maxs = entity:GetPos(), entity:GetCollisionBounds()
    if not entity:IsPlayer() then
        -- A hull cannot turn with a prop, so only the prop's middle is tried.
        position, mins, maxs = entity:WorldSpaceCenter(), nil, nil
    end
    local request = { start = position, endpos = position, mins = mins, maxs = maxs, filter = entity, mask = mask }
    return core.Trace(request).StartSolid
end

--- The fields that describe a trace's result.
function MCP.trace.HitBlock(trace, start)
    local block = {
        start_pos = start,
        hit = trace.Hit,
        hit_world = trace.HitWorld,
        hit_sky = trace.HitSky,
        fraction = core.Tidy(trace.Fraction),
        hit_pos = trace.HitPos,
        distance = core.Tidy(start:Distance(trace.HitPos)),
    }
    if trace.Hit then
        block.hit_normal, block.material_type = trace.HitNormal, MCP.util.DecodeEnum("MAT_", trace.MatType)
        block.surface = trace.HitTexture ~= "" and trace.HitTexture or nil
    end
    if IsValid(trace.Entity) then
        block.entity = core.AddFields(core.Brief(trace.Entity), trace.Entity, { "name" })
        block.entity.is_player, block.entity.is_npc = trace.Entity:IsPlayer(), trace.Entity:IsNPC()
    end
    return block
end

if SERVER then
    function core.DescribeConstraints(entity)
        local rows, counts = {}, core.json.Object()
        for index, joint in ipairs(constraint.GetTable(entity)) do
            local kind, partners = joint.Type or "Unknown", {}
            for _, side in pairs(joint.Entity) do
                if side.Entity ~= entity then
                    partners[#partners + 1] = side.World and { index = 0, class = "worldspawn" }
                        or core.Brief(side.Entity)
                end
            end
            rows[index] = { type = kind, partners = partners }
            rows[index].entindex = IsValid(joint.Constraint) and joint.Constraint:EntIndex() or nil
            counts[kind] = (counts[kind] or 0) + 1
        end
        return core.SetCapped({ constraint_count = #rows, type_counts = counts }, "constraints", rows, MAX_CONSTRAINTS)
    end
end
