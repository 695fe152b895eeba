-- Types, vectors, angles, colours and constants.
local standIn = ...
local luaType = type

SERVER, CLIENT = standIn.player == nil, standIn.player ~= nil
standIn.classes = {}

--- The game's objects are userdata, so istable() is false for them. Gives the methods and a constructor.
function standIn.class(name, metamethods)
    local prototype, methods, state = newproxy(true), {}, setmetatable({}, { __mode = "k" })
    local meta = getmetatable(prototype)
    meta.MetaName, meta.__index = name, methods
    for key, value in pairs(metamethods or {}) do
        meta[key] = value
    end
    standIn.classes[name] = methods
    local function new(fields)
        local object = newproxy(prototype)
        state[object] = fields
        return object
    end
    return methods, new, state, meta
end

function FindMetaTable(name) return standIn.classes[name] end

function type(value) return luaType(value) == "userdata" and getmetatable(value).MetaName or luaType(value) end

local TESTS =
    { string = "string", number = "number", bool = "boolean", table = "table", vector = "Vector", angle = "Angle" }
TESTS["function"] = "function"
for name, kind in pairs(TESTS) do
    _G["is" .. name] = function(value) return type(value) == kind end
end

function isentity(value) return type(value) == "Entity" or type(value) == "Player" end

function IsValid(object) return object and object.IsValid and object:IsValid() or false end

local function tripleClass(name, axes, format)
    local methods, new, state, meta = standIn.class(name)
    local function make(a, b, c) return new({ a or 0, b or 0, c or 0 }) end
    meta.__index = function(self, key) return axes[key] and state[self][axes[key]] or methods[key] end
    meta.__newindex = function(self, key, value) state[self][axes[key]] = value end
    meta.__add = function(a, b) return make(a[1] + b[1], a[2] + b[2], a[3] + b[3]) end
    meta.__sub = function(a, b) return make(a[1] - b[1], a[2] - b[2], a[3] - b[3]) end
    meta.__mul = function(a, k) return make(a[1] * k, a[2] * k, a[3] * k) end
    meta.__div = function(a, k) return a * (1 / k) end
    meta.__unm = function(a) return a * -1 end
    meta.__eq = function(a, b) return a[1] == b[1] and a[2] == b[2] and a[3] == b[3] end
    meta.__tostring = function(a) return string.format(format, a[1], a[2], a[3]) end
    _G[name] = make
    return methods
end

local vector = tripleClass("Vector", { 1, 2, 3, x = 1, y = 2, z = 3 }, "%f %f %f")
local angle = tripleClass("Angle", { 1, 2, 3, p = 1, y = 2, r = 3 }, "%.3f %.3f %.3f")

function vector:Length() return math.sqrt(self.x ^ 2 + self.y ^ 2 + self.z ^ 2) end
function vector:Length2D() return math.sqrt(self.x ^ 2 + self.y ^ 2) end
function vector:Distance(other) return (self - other):Length() end
function vector:GetNormalized() return self:Length() == 0 and Vector() or self / self:Length() end

-- Both angles come out between 0 and 360, so looking a little upwards is a pitch near 360.
function vector:Angle()
    return Angle(math.deg(math.atan2(-self.z, self:Length2D())) % 360, math.deg(math.atan2(self.y, self.x)) % 360, 0)
end

function angle:Forward()
    local pitch, yaw = math.rad(self.p), math.rad(self.y)
    return Vector(math.cos(pitch) * math.cos(yaw), math.cos(pitch) * math.sin(yaw), -math.sin(pitch))
end

function OrderVectors(low, high)
    for axis = 1, 3 do
        low[axis], high[axis] = math.min(low[axis], high[axis]), math.max(low[axis], high[axis])
    end
end

local COLOR = {}
function Color(r, g, b, a) return setmetatable({ r = r, g = g, b = b, a = a or 255 }, COLOR) end
color_white = Color(255, 255, 255)

standIn.constants = {
    FCVAR_PROTECTED = 32,
    FCVAR_ARCHIVE = 128,
    FCVAR_NOTIFY = 256,
    FCVAR_REPLICATED = 8192,
    FCVAR_CHEAT = 16384,
    FL_ONGROUND = 1,
    FL_DUCKING = 2,
    FL_ANIMDUCKING = 4,
    FL_FROZEN = 64,
    FL_GODMODE = 32768,
    IN_ATTACK = 1,
    IN_JUMP = 2,
    IN_DUCK = 4,
    IN_FORWARD = 8,
    IN_BACK = 16,
    IN_MOVELEFT = 512,
    IN_MOVERIGHT = 1024,
    IN_USE = 32,
    IN_ATTACK2 = 2048,
    IN_RELOAD = 8192,
    IN_WALK = 262144,
    IN_ZOOM = 524288,
    IN_SPEED = 131072,
    MASK_SOLID = 33570827,
    MASK_PLAYERSOLID = 33636363,
    MASK_SOLID_BRUSHONLY = 16395,
    CONTENTS_EMPTY = 0,
    CONTENTS_SOLID = 1,
    CONTENTS_MONSTER = 33554432,
    MAT_CONCRETE = 67,
    MAT_METAL = 77,
    MOVETYPE_NONE = 0,
    MOVETYPE_WALK = 2,
    MOVETYPE_VPHYSICS = 6,
    MOVETYPE_NOCLIP = 8,
    COLLISION_GROUP_NONE = 0,
    COLLISION_GROUP_DEBRIS = 1,
    COLLISION_GROUP_WORLD = 20,
    SOLID_NONE = 0,
    SOLID_BBOX = 2,
    SOLID_VPHYSICS = 6,
    FSOLID_NOT_SOLID = 4,
    EF_NODRAW = 32,
    RENDERMODE_NORMAL = 0,
    RENDERMODE_TRANSCOLOR = 1,
}
if CLIENT then
    local clientOnly = {
        TEXT_ALIGN_CENTER = 1,
        KEY_ENTER = 64,
        MOUSE_LEFT = 107,
        MOUSE_RIGHT = 108,
        MOUSE_MIDDLE = 109,
        TEXT_ALIGN_TOP = 3,
        RT_SIZE_LITERAL = 8,
        IMAGE_FORMAT_RGB888 = 2,
        MATERIAL_RT_DEPTH_SEPARATE = 1,
        MATERIAL_RT_DEPTH_NONE = 2,
    }
    for name, value in pairs(clientOnly) do
        standIn.constants[name] = value
    end
end
for name, value in pairs(standIn.constants) do
    _G[name] = value
end
