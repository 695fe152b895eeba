-- Spotlights that only this client sees.
local core = MCP.internal

-- The engine draws only a few shadowed lights, and each one renders the scene again.
local MAX_LIGHTS = 32
local DEFAULTS = { texture = "effects/flashlight001", brightness = 8, fov = 90, near = 4, distance = 1024 }

core.lights = core.lights or {}
local lights = core.lights

local function remove(handle)
    local light = lights[handle]
    if not light then return false end
    if light.cancelExpiry then light.cancelExpiry() end
    if IsValid(light.projector) then light.projector:Remove() end
    lights[handle] = nil
    return true
end

local function removeAll()
    local handles = table.GetKeys(lights)
    for _, handle in ipairs(handles) do
        remove(handle)
    end
    return #handles
end
core.cleanups.lights = removeAll

--- The light's settings after this call: what it had, overlaid with what was given.
local function settingsFrom(args, earlier)
    core.AtMostOne(args, "angles", "look_at")
    local settings = {}
    for name, default in pairs(DEFAULTS) do
        settings[name] = args[name] or earlier[name] or default
    end
    for _, name in ipairs({ "shadows", "nocull" }) do
        settings[name] = args[name] or (args[name] == nil and earlier[name] == true)
    end
    settings.pos = core.VectorArg(args, "pos") or earlier.pos or core.Refuse("A new light needs pos.")
    local point = core.VectorArg(args, "look_at")
    settings.angles = point and (point - settings.pos):Angle()
        or core.AngleArg(args, "angles")
        or earlier.angles
        or core.Refuse("A new light needs angles or look_at.")
    settings.color = core.ColorArg(args, "color") or earlier.color or color_white
    settings.target = core.EntityArg(args, "target") or earlier.target
    return settings
end

local function apply(projector, settings)
    projector:SetTexture(settings.texture)
    projector:SetPos(settings.pos)
    projector:SetAngles(settings.angles)
    projector:SetColor(settings.color)
    projector:SetBrightness(settings.brightness)
    projector:SetFOV(settings.fov)
    projector:SetNearZ(settings.near)
    projector:SetFarZ(settings.distance)
    projector:SetEnableShadows(settings.shadows)
    projector:SetNoCull(settings.nocull)
    if IsValid(settings.target) then projector:SetTargetEntity(settings.target) end
    projector:Update()
end

core.Implement("light_projected", function(args)
    local action = core.AtMostOne(args, "handle", "replace", "remove", "remove_all")
    if action == "remove_all" then return { action = action, removed = removeAll() } end
    if action == "remove" then return { action = action, handle = args.remove, removed = remove(args.remove) } end

    local handle = args.handle or core.NewHandle("light")
    local light = args.handle
        and (lights[handle] or core.Refuse("There is no light '%s'. It may have expired.", handle))
    local settings = settingsFrom(args, light and light.settings or {})
    if args.replace then remove(args.replace) end
    if not light and table.Count(lights) >= MAX_LIGHTS then
        core.Unable("too_many_lights", "There are %d lights already. Remove some first.", MAX_LIGHTS)
    end
    light = light or { projector = ProjectedTexture() }
    lights[handle], light.settings = light, settings
    apply(light.projector, settings)
    if args.ttl then
        if light.cancelExpiry then light.cancelExpiry() end
        light.cancelExpiry = core.After(args.ttl, function() remove(handle) end)
    end
    return {
        action = args.handle and "update" or "create",
        handle = handle,
        valid = IsValid(light.projector),
        pos = settings.pos,
        angles = settings.angles,
        brightness = settings.brightness,
        fov = settings.fov,
        far_z = settings.distance,
        shadows = settings.shadows,
        nocull = settings.nocull,
        ttl = args.ttl,
        active_lights = table.Count(lights),
    }
end)
