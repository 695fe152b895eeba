-- What exists in this realm, for gmod_check_names and gmod_lookup. It gives names, never a string's value.
local core = MCP.internal

-- The engine cannot list its metatables.
local CLASSES = [[
    Entity Player Weapon NPC NextBot Vehicle CSEnt Vector Angle VMatrix Color PhysObj PhysCollide ConVar File Panel
    CUserCmd CMoveData CTakeDamageInfo CEffectData CRecipientFilter CSoundPatch CNavArea CNavLadder CLuaLocomotion
    PathFollower CLuaEmitter CLuaParticle CNewParticleEffect ProjectedTexture IMaterial ITexture IMesh ISave IRestore
    IGModAudioChannel IVideoWriter SurfaceInfo MarkupObject bf_read
]]
local ENTITY_CLASSES = { Player = true, Weapon = true, NPC = true, NextBot = true, Vehicle = true, CSEnt = true }

local function addKeys(found, holder, functionsOnly)
    for key, value in pairs(istable(holder) and holder or {}) do
        if isstring(key) and (isfunction(value) or not functionsOnly) then found[key] = true end
    end
    return found
end

--- As one text, which is far quicker to send than a list.
local function words(found) return table.concat(table.GetKeys(found), " ") end

local function panelClass(name) return CLIENT and vgui.GetControlTable(name) or nil end

local function allMethods()
    local found = addKeys(addKeys({}, string), GAMEMODE, true)
    for class in string.gmatch(CLASSES, "%S+") do
        if class ~= "Panel" then addKeys(found, FindMetaTable(class)) end
    end
    for _, stored in pairs(scripted_ents.GetList()) do
        addKeys(found, stored.t, true)
    end
    for _, weapon in pairs(weapons.GetList()) do
        addKeys(found, weapon, true)
        for _, tool in pairs(istable(weapon.Tool) and weapon.Tool or {}) do
            addKeys(found, getmetatable(tool), true)
        end
    end
    return found
end

local function panelMethods()
    local found = addKeys({}, FindMetaTable("Panel"))
    if CLIENT then
        for name in pairs(derma.GetControlList()) do
            addKeys(found, panelClass(name), true)
        end
    end
    return found
end

core.Control("_names", false, function(args)
    local tables = core.json.Object()
    for _, name in ipairs(args.tables or {}) do
        local holder = rawget(_G, name)
        -- One with a metatable may have more fields than can be listed.
        if istable(holder) and getmetatable(holder) == nil then tables[name] = words(addKeys({}, holder)) end
    end
    local result = { ok = true, globals = words(addKeys({}, _G)), tables = tables }
    result.methods, result.panel_methods = words(allMethods()), words(panelMethods())
    return result
end)

--- The tables that a class's methods come from, nearest first.
local function layersOf(class)
    local layers = { FindMetaTable(class) }
    if ENTITY_CLASSES[class] then layers[#layers + 1] = FindMetaTable("Entity") end
    if layers[1] then return layers end
    if class == "GM" then return { GAMEMODE } end
    if scripted_ents.GetStored(class) then return { scripted_ents.Get(class), FindMetaTable("Entity") } end
    if weapons.GetStored(class) then return { weapons.Get(class), FindMetaTable("Weapon"), FindMetaTable("Entity") } end
    while panelClass(class) and #layers < 20 do
        layers[#layers + 1], class = panelClass(class), panelClass(class).Base or ""
    end
    if layers[1] then layers[#layers + 1] = FindMetaTable("Panel") end
    return layers
end

local function keysOf(layers)
    local found = {}
    for _, layer in ipairs(layers) do
        addKeys(found, layer)
    end
    return words(found)
end

local function describe(value, name)
    local row = { ok = true, exists = true, type = type(value) }
    if isfunction(value) then
        local info = debug.getinfo(value, "Su")
        if info.what == "C" then
            row.source = "the engine"
        else
            core.AddSource(row, value).parameters = {}
            for index = 1, info.nparams or 0 do
                row.parameters[index] = debug.getlocal(value, index) or "?"
            end
            if info.isvararg then table.insert(row.parameters, "...") end
        end
    elseif (isnumber(value) or isbool(value)) and name == string.upper(name) and not string.find(name, "[.:]") then
        row.value = value
    end
    return row
end

core.Control("_describe", false, function(args)
    local layers, value, done = { _G }, nil, {}
    for part in string.gmatch(tostring(args.name), "[^.:]+") do
        value = nil
        for _, layer in ipairs(layers) do
            if value == nil then value = rawget(layer, part) end
        end
        local class = not done[1] and layersOf(part) or {}
        if value == nil and not class[1] then
            local owners = {}
            for owner in string.gmatch(CLASSES, "%S+") do
                if rawget(FindMetaTable(owner) or {}, part) then owners[#owners + 1] = owner end
            end
            local result = { ok = true, exists = false, missing = part, siblings = keysOf(layers) }
            result.method_of = owners[1] and owners
            return result
        end
        -- Vector and Entity are functions and classes at once.
        layers, done[#done + 1] = class[1] and class or { istable(value) and value or nil }, part
    end
    local row = value == nil and { ok = true, exists = true, type = "class" } or describe(value, args.name)
    row.members = layers[1] and keysOf(layers)
    return row
end)
