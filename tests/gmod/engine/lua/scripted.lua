-- Scripted entities, weapons, tools, effects and the gamemode, loaded as the engine and sandbox do.
local standIn = ...

local entities, guns, bases = {}, {}, {}
standIn.effects = {}

baseclass = {}
function baseclass.Get(name)
    bases[name] = bases[name] or {}
    return bases[name]
end
function baseclass.Set(name, definition) table.Merge(baseclass.Get(name), definition) end

local function withBase(definition, base)
    local whole = table.Copy(definition)
    for key, value in pairs(base or {}) do
        if whole[key] == nil then whole[key] = value end
    end
    return whole
end

--- Registering a class again merges it into the live entities.
local function updateLive(class, definition)
    for _, object in ipairs(ents.FindByClass(class)) do
        table.Merge(object:GetTable(), definition)
        if object.OnReloaded then object:OnReloaded() end
    end
end

scripted_ents, weapons = {}, {}
function scripted_ents.GetStored(class) return entities[class] end
function scripted_ents.GetList() return entities end
function weapons.GetStored(class) return guns[class] end

function scripted_ents.Get(class)
    local definition = entities[class] and entities[class].t
    return definition and withBase(definition, definition.Base and scripted_ents.Get(definition.Base))
end

function weapons.Get(class)
    local definition = guns[class]
    return definition and withBase(definition, definition.Base and weapons.Get(definition.Base))
end

function weapons.GetList()
    local found = {}
    for _, definition in pairs(guns) do
        found[#found + 1] = definition
    end
    return found
end

function scripted_ents.Register(definition, class)
    entities[class] = { t = definition }
    updateLive(class, definition)
end

function weapons.Register(definition, class)
    guns[class] = definition
    updateLive(class, definition)
end

--- What a new entity's table starts with.
function standIn.definition_of(class) return scripted_ents.Get(class) or weapons.Get(class) end

if CLIENT then
    effects = {}
    function effects.Register(definition, name) standIn.effects[name] = definition end
end

local function isLoadable(path) return file.Exists(path, "LUA") and (SERVER or standIn.host.is_offered(path)) end

local function loadClasses(folder, variable, fresh, register)
    local singles, folders = file.Find(folder .. "/*", "LUA")
    local function load(name, ...)
        for _, ending in ipairs({ ... }) do
            if isLoadable(folder .. "/" .. name .. ending) then
                _G[variable] = fresh()
                include(folder .. "/" .. name .. ending)
                register(_G[variable], name)
                _G[variable] = nil
                return
            end
        end
    end
    for _, name in ipairs(singles) do
        load(string.sub(name, 1, -5), ".lua")
    end
    for _, name in ipairs(folders) do
        load(name, (SERVER or variable == "EFFECT") and "/init.lua" or "/cl_init.lua", "/shared.lua")
    end
end

-- Sandbox drops its name for the class of tools once they have loaded.
local function loadToolGun()
    local class, gun = {}, { Spawnable = true, Tool = {} }
    class.__index = class
    function class.Create() return setmetatable({ ClientConVar = {}, Objects = {}, Stage = 0 }, class) end
    function class:CreateConVars() CreateConVar("toolmode_allow_" .. self.Mode, "1") end
    function class.Init() end
    gun.Tool.weld = class.Create()
    loadClasses("weapons/gmod_tool/stools", "TOOL", class.Create, function(tool, name)
        tool.Mode, gun.Tool[name] = name, tool
    end)
    weapons.Register(gun, "gmod_tool")
end

local function loadGamemode(name)
    local outer, entry = GM, name .. "/gamemode/" .. (SERVER and "init.lua" or "cl_init.lua")
    local mode = { FolderName = name }
    GM = mode
    if isLoadable(entry) then include(entry) end
    GM = outer
    return mode
end

function DeriveGamemode(name)
    GM.BaseClass = loadGamemode(name)
    for key, value in pairs(GM.BaseClass) do
        if GM[key] == nil then GM[key] = value end
    end
end

function standIn.load_scripted()
    GAMEMODE = loadGamemode(engine.ActiveGamemode())
    loadClasses("weapons", "SWEP", function() return { Primary = {}, Secondary = {} } end, weapons.Register)
    loadToolGun()
    loadClasses("entities", "ENT", function() return {} end, scripted_ents.Register)
    if CLIENT then loadClasses("effects", "EFFECT", function() return {} end, effects.Register) end
end
