-- What a Lua file is, by its place, and how the engine would load that kind: with SWEP, ENT, TOOL, EFFECT or GM set.
local core = MCP.internal

local KIND_OF_FOLDER = { weapons = "weapon", entities = "entity", effects = "effect" }
-- What a tool gun holds for its own use of a tool.
local TOOL_STATE = { SWEP = true, Weapon = true, Owner = true, Objects = true, Stage = true }

--- Gives the `kind`, and for a class its `name`, its `folder` and the `entry` file that loads it in this realm.
function core.FileKind(path)
    local mode = string.match(path, "^([^/]+)/gamemode/")
    if mode then return { kind = "gamemode", name = mode, entry = path } end
    local root, folder, rest = "", string.match(path, "^([^/]+)/(.+)")
    if not KIND_OF_FOLDER[folder or ""] then
        root, folder, rest = string.match(path, "^([^/]+/entities/)([^/]+)/(.+)")
    end
    if not KIND_OF_FOLDER[folder or ""] then return { kind = "script", entry = path } end
    local tool = folder == "weapons" and string.match(rest, "^gmod_tool/stools/([%w_]+)")
    if tool then
        local entry = root .. "weapons/gmod_tool/stools/" .. tool .. ".lua"
        return { kind = "tool", name = string.lower(tool), entry = entry }
    end
    local name = string.match(rest, "^([^/]+)/") or string.sub(rest, 1, -5)
    local unit = { kind = KIND_OF_FOLDER[folder], name = name, folder = root .. folder .. "/" .. name }
    local own = (SERVER or folder == "effects") and "/init.lua" or "/cl_init.lua"
    for _, ending in ipairs(string.find(rest, "/") and { own, "/shared.lua", ".lua" } or { ".lua" }) do
        if not unit.entry and core.HasSource(unit.folder .. ending) then unit.entry = unit.folder .. ending end
    end
    if SERVER and folder == "effects" then unit.entry = nil end
    return unit
end

local function withGlobals(values, work)
    local outer = {}
    for name, value in pairs(values) do
        outer[name], _G[name] = _G[name], value
    end
    local ok, problem = pcall(work)
    for name in pairs(values) do
        _G[name] = outer[name]
    end
    if not ok then error(problem, 0) end
end

local function shallowCopy(source)
    local copy = {}
    for key, value in pairs(source) do
        copy[key] = value
    end
    return copy
end

-- Each calls `load()`, which is true if the files ran without an error. A class that failed keeps its old definition.
local loaders = {}

function loaders.script(_, load) load() end

function loaders.weapon(unit, load)
    local weapon = { Base = "weapon_base", Primary = {}, Secondary = {}, Folder = unit.folder }
    withGlobals({ SWEP = weapon }, function()
        if not load() then return end
        weapons.Register(SWEP, unit.name)
        if weapons.GetStored(unit.name) then baseclass.Set(unit.name, weapons.Get(unit.name)) end
    end)
end

function loaders.entity(unit, load)
    withGlobals({ ENT = { Folder = unit.folder } }, function()
        if not load() then return end
        scripted_ents.Register(ENT, unit.name)
        if scripted_ents.GetStored(unit.name) then baseclass.Set(unit.name, scripted_ents.Get(unit.name)) end
    end)
end

function loaders.effect(unit, load)
    withGlobals({ EFFECT = { Folder = unit.folder } }, function()
        if CLIENT and load() then effects.Register(EFFECT, unit.name) end
    end)
end

--- Each tool gun has its own copy of every tool.
local function updateToolGun(gun, tool, mode)
    local held = gun.Tool[mode]
    if held then
        for key, value in pairs(table.Copy(tool)) do
            if not TOOL_STATE[key] then held[key] = value end
        end
    else
        held = table.Copy(tool)
        held.SWEP, held.Weapon, held.Owner, gun.Tool[mode] = gun, gun, gun:GetOwner(), held
        held.Init(held)
    end
end

local function toolClass(stored)
    -- Sandbox keeps no name for it once its tools have loaded.
    for _, tool in pairs(stored and stored.Tool or {}) do
        local class = getmetatable(tool)
        if istable(class) and class.Create then return class end
    end
    core.Unable("no_tool_gun", "This gamemode has no tool gun. Change to sandbox with host_changelevel.")
end

function loaders.tool(unit, load)
    local stored = weapons.GetStored("gmod_tool")
    local class = toolClass(stored)
    local fresh = class.Create(class)
    fresh.Mode = unit.name
    withGlobals({ TOOL = fresh, SWEP = stored }, function()
        if not load() then return end
        class.CreateConVars(TOOL)
        if hook.Run("PreRegisterTOOL", TOOL, unit.name) == false then return end
        stored.Tool[unit.name] = TOOL
        for _, gun in ipairs(ents.FindByClass("gmod_tool")) do
            if istable(gun.Tool) then updateToolGun(gun, TOOL, unit.name) end
        end
    end)
end

function loaders.gamemode(unit, load)
    local layer, heirs = GAMEMODE, {}
    while layer and layer.FolderName ~= unit.name do
        layer, heirs[#heirs + 1] = layer.BaseClass, layer
    end
    if not layer then
        core.Unable("gamemode_not_running", "%s is not running. Change to it with host_changelevel.", unit.name)
    end
    local before = shallowCopy(layer)
    -- Deriving again would run the whole base gamemode again.
    withGlobals({ GM = layer, DeriveGamemode = function() end }, load)
    -- A derived gamemode holds copies of what it did not override.
    for _, heir in ipairs(heirs) do
        for key, value in pairs(layer) do
            if heir[key] == before[key] then heir[key] = value end
        end
    end
    ProtectedCall(hook.Run, "OnReloaded")
end

function core.LoadKind(unit, load) loaders[unit.kind](unit, load) end

--- Runs `load` with ENT bound to a class's own table. The engine copies a class's fields into each entity as it
--- spawns, so the live ones are given the changes too.
function core.LoadIntoEntity(class, definition, load)
    local before = shallowCopy(definition)
    withGlobals({ ENT = definition }, load)
    for _, entity in ipairs(ents.FindByClass(class)) do
        for key, value in pairs(definition) do
            if before[key] ~= value then entity[key] = value end
        end
    end
end
