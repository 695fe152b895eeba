-- Entities and their physics objects.
local standIn = ...

local entity, newEntity, entityState, entityMeta = standIn.class("Entity")
local playerMethods, newPlayer, playerState, playerMeta = standIn.class("Player")
local weaponMethods = standIn.class("Weapon")
local body, newBody, bodyState = standIn.class("PhysObj")
local byIndex, created = {}, 0
standIn.entities = byIndex

standIn.MODELS = {
    ["models/props_c17/oildrum001.mdl"] = { mins = Vector(-14, -14, 0), maxs = Vector(14, 14, 45), mass = 30 },
    ["models/props_junk/wood_crate001a.mdl"] = { mins = Vector(-20, -20, -20), maxs = Vector(20, 20, 20), mass = 35 },
    ["models/effects/no_physics.mdl"] = { mins = Vector(), maxs = Vector() },
}
local CLASSES = {
    prop_physics = true,
    prop_dynamic = true,
    info_target = true,
    lua_run = true,
    point_servercommand = true,
    npc_citizen = true,
    weapon_pistol = true,
    weapon_crowbar = true,
    point_worldtext = true,
}

local function stateOf(object) return entityState[object] or playerState[object] end

--- The state of an entity that exists. Any other raises, as in the game.
local function live(object)
    local state = stateOf(object)
    if state.gone then error("Tried to use a NULL entity!", 3) end
    return state
end
standIn.live = live

for meta, own in pairs({ [entityMeta] = weaponMethods, [playerMeta] = playerMethods }) do
    meta.__index = function(self, key)
        local method = own[key] or entity[key]
        if method or stateOf(self).gone then return method end
        return stateOf(self).table[key]
    end
    meta.__newindex = function(self, key, value) stateOf(self).table[key] = value end
    meta.__tostring = function(self)
        return stateOf(self).gone and "[NULL Entity]"
            or string.format("Entity [%d][%s]", self:EntIndex(), self:GetClass())
    end
end

NULL = newEntity({ gone = true, index = 0, table = {} })

function standIn.add_entity(class, index)
    -- Player slots come first, and a freed index is used again at once.
    index = index or (class == "player" and 1 or standIn.host.fact("maxplayers") + 1)
    while byIndex[index] do
        index = index + 1
    end
    created = created + 1
    byIndex[index] = (class == "player" and newPlayer or newEntity)({
        index = index,
        class = class,
        creation = SERVER and created or nil,
        table = {},
        networked = {},
        networked2 = {},
        slots = {},
        clip = 18,
        keyvalues = {},
        name = "",
        pos = Vector(),
        angles = Angle(),
        velocity = Vector(),
        mins = Vector(),
        maxs = Vector(),
        color = Color(255, 255, 255),
        material = "",
        skin = 0,
        scale = 1,
        nodraw = false,
        health = 0,
        max_health = 0,
        flags = 0,
        render_mode = 0,
        movetype = MOVETYPE_NONE,
        group = COLLISION_GROUP_NONE,
        solid = SOLID_NONE,
        parent = NULL,
        dormant = false,
    })
    return byIndex[index]
end

function standIn.delete_entity(object)
    local state = stateOf(object)
    byIndex[state.index], state.gone = nil, true
end

local world = standIn.add_entity("worldspawn", 0)
game = {}
function game.GetWorld() return world end
function Entity(index) return byIndex[index] or NULL end

local function copied(value) return (isvector(value) or isangle(value)) and value * 1 or value end

--- Defines plain getters and setters from method names to fields.
function standIn.accessors(methods, state, getters, setters)
    for name, field in pairs(getters) do
        methods[name] = function(self) return copied(state(self)[field]) end
    end
    for name, field in pairs(setters) do
        methods[name] = function(self, value) state(self)[field] = copied(value) end
    end
end

standIn.accessors(entity, live, {
    GetClass = "class",
    GetCreationID = "creation",
    GetPos = "pos",
    GetAngles = "angles",
    GetVelocity = "velocity",
    GetLocalAngles = "angles",
    GetModel = "model",
    GetColor = "color",
    GetMaterial = "material",
    GetSkin = "skin",
    GetModelScale = "scale",
    GetNoDraw = "nodraw",
    Health = "health",
    GetMaxHealth = "max_health",
    GetTable = "table",
    GetMoveType = "movetype",
    GetCollisionGroup = "group",
    GetSolid = "solid",
    GetParent = "parent",
    OBBMins = "mins",
    OBBMaxs = "maxs",
    IsDormant = "dormant",
    GetNWVarTable = "networked",
    GetNW2VarTable = "networked2",
    GetRenderMode = "render_mode",
}, {
    SetPos = "pos",
    SetAngles = "angles",
    SetModel = "model",
    SetColor = "color",
    SetMaterial = "material",
    SetSkin = "skin",
    SetModelScale = "scale",
    SetNoDraw = "nodraw",
    SetHealth = "health",
    SetMoveType = "movetype",
    SetParent = "parent",
    SetCollisionGroup = "group",
    SetRenderMode = "render_mode",
    SetLocalVelocity = "velocity",
})

-- The world is not valid, though it can be used.
function entity:IsValid() return not stateOf(self).gone and self ~= world end
function entity:EntIndex() return stateOf(self).gone and 0 or stateOf(self).index end
function entity:IsPlayer() return type(self) == "Player" end
function entity:IsNPC() return string.find(stateOf(self).class or "", "^npc_") ~= nil end
function entity:IsWeapon()
    local class = stateOf(self).class or ""
    return string.find(class, "^weapon_") ~= nil or weapons.GetStored(class) ~= nil
end
function weaponMethods:Clip1() return live(self).clip end
function entity:IsRagdoll() return stateOf(self).class == "prop_ragdoll" end
function entity:IsMarkedForDeletion() return live(self).doomed == true end
function entity:IsFlagSet(flag) return bit.band(live(self).flags, flag) ~= 0 end
function entity:IsOnGround() return self:IsFlagSet(FL_ONGROUND) end
function entity:OBBCenter() return (self:OBBMins() + self:OBBMaxs()) / 2 end
function entity:WorldSpaceCenter() return self:GetPos() + self:OBBCenter() end
function entity:GetCollisionBounds() return self:OBBMins(), self:OBBMaxs() end
function entity:GetLocalPos()
    return self:GetPos() - (IsValid(self:GetParent()) and self:GetParent():GetPos() or Vector())
end
function entity:GetSolidFlags() return live(self).solid == SOLID_NONE and FSOLID_NOT_SOLID or 0 end
function entity:GetEffects() return live(self).nodraw and EF_NODRAW or 0 end
function entity:GetOwner() return live(self).owner or NULL end
function entity:WaterLevel() return live(self).water or 0 end
function entity:GetSequence() return live(self).sequence or 0 end
function entity:GetSequenceName(sequence) return live(self) and sequence == 0 and "idle" or "Unknown" end
function entity:SetNWInt(name, value) live(self).networked[name] = value end
function entity:SetNW2Int(name, value) live(self).networked2[name] = { type = "Int", value = value } end

function entity:NetworkVar(kind, _, name)
    local state = live(self)
    state.slots[name] = { kind = kind, value = kind == "Entity" and NULL or 0 }
    self.dt = setmetatable({}, { __index = function(_, key) return state.slots[key] and state.slots[key].value end })
    self["Get" .. name] = function() return state.slots[name].value end
    self["Set" .. name] = function(_, value) state.slots[name].value = value end
end

-- It leaves out entities, and gives nil for none.
function entity:GetNetworkVars()
    local values
    for name, slot in pairs(live(self).slots) do
        if slot.kind ~= "Entity" then
            values = values or {}
            values[name] = slot.value
        end
    end
    return values
end

function entity:SetVelocity(velocity)
    live(self).velocity = self:IsPlayer() and self:GetVelocity() + velocity or velocity * 1
end

ents = {}

local function where(test)
    local found = {}
    for _, object in SortedPairs(byIndex) do
        if test(object) then found[#found + 1] = object end
    end
    return found
end
standIn.where = where

function entity:GetChildren()
    return where(function(other) return other:GetParent() == self end)
end
function ents.GetAll()
    return where(function() return true end)
end
function ents.FindByClass(class)
    return where(function(object) return object:GetClass() == class end)
end

function ents.FindInBox(mins, maxs)
    return where(function(object)
        local low, high = object:GetPos() + object:OBBMins(), object:GetPos() + object:OBBMaxs()
        for axis = 1, 3 do
            if low[axis] > maxs[axis] or high[axis] < mins[axis] then return false end
        end
        return object ~= world
    end)
end

local noBody = newBody({})
function body:IsValid() return self ~= noBody end

local function bodyOf(object)
    return object ~= noBody and bodyState[object] or error("Tried to use a NULL physics object!", 3)
end

standIn.accessors(body, bodyOf, {
    GetMass = "mass",
    IsMotionEnabled = "moves",
    IsGravityEnabled = "falls",
    IsAsleep = "asleep",
    GetAngleVelocity = "spin",
}, { SetMass = "mass", EnableMotion = "moves", EnableGravity = "falls" })
function body:Wake() bodyOf(self).asleep = false end
function body:GetVelocity() return bodyOf(self).owner:GetVelocity() end
function body:SetVelocity(velocity) live(bodyOf(self).owner).velocity = velocity * 1 end
standIn.bodyOf = bodyOf

function entity:GetPhysicsObject() return live(self).body or noBody end
function entity:GetPhysicsObjectNum(number) return number == 0 and live(self).body or nil end
function entity:GetPhysicsObjectCount() return live(self).body and 1 or 0 end

if CLIENT then return end

standIn.accessors(entity, live, { GetName = "name" }, {})
function entity:Activate() live(self).active = true end

function entity:Remove()
    if self:IsPlayer() then error("CRASH: a player was removed instead of kicked") end
    live(self).doomed = true
end

function entity:SetKeyValue(key, value)
    live(self).keyvalues[key] = value
    if key == "targetname" then live(self).name = value end
end

function ents.Create(class)
    if not standIn.worldReady then error("CRASH: ents.Create before InitPostEntity") end
    class = string.lower(class)
    if not (CLASSES[class] or standIn.definition_of(class)) then return NULL end
    local object = standIn.add_entity(class)
    table.Merge(live(object).table, standIn.definition_of(class) or {})
    return object
end

function entity:Spawn()
    if self:IsPlayer() then return standIn.spawn_player(self) end
    local state = live(self)
    local model = standIn.MODELS[state.model or ""]
    if model then
        state.mins, state.maxs, state.solid = model.mins, model.maxs, SOLID_VPHYSICS
    end
    if state.class == "prop_physics" and not model then
        state.doomed = true
    elseif state.class == "prop_physics" and model.mass then
        state.movetype = MOVETYPE_VPHYSICS
        state.body =
            newBody({ owner = self, mass = model.mass, moves = true, falls = true, asleep = false, spin = Vector() })
    end
    if self.SetupDataTables then self:SetupDataTables() end
    if self.Initialize then self:Initialize() end
end

local joints = {}
constraint = {}

function constraint.Weld(first, second)
    local sides = {}
    for index, object in ipairs({ first, second }) do
        sides[index] = { Index = object:EntIndex(), Entity = object, World = object == world }
    end
    joints[#joints + 1] = { Type = "Weld", Constraint = standIn.add_entity("phys_constraint"), Entity = sides }
end

function constraint.GetTable(object)
    local found = {}
    for _, joint in ipairs(joints) do
        if joint.Entity[1].Entity == object or joint.Entity[2].Entity == object then found[#found + 1] = joint end
    end
    return found
end

-- Keyed by entity, and including the one that was asked about.
function constraint.GetAllConstrainedEntities(object, found)
    found = found or {}
    if not IsValid(object) or found[object] then return nil end
    found[object] = object
    for _, joint in ipairs(constraint.GetTable(object)) do
        for _, side in ipairs(joint.Entity) do
            constraint.GetAllConstrainedEntities(side.Entity, found)
        end
    end
    return found
end
