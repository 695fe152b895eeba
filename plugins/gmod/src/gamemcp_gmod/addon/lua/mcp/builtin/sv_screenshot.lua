-- A client is sent only the entities that its player could see, so a free camera's surroundings are added.
local core = MCP.internal

local HOOK = "MCP_Cameras"
-- Longer than any screenshot waits, in case its client never says that it is done.
local CAMERA_SECONDS = 45
local MAX_CAMERAS, MAX_AWAITED = 16, 4000

local cameras = {}

local function addOrigins(viewer)
    for key, camera in pairs(cameras) do
        if SysTime() > camera.expires then
            cameras[key] = nil
        elseif camera.viewer == viewer then
            AddOriginToPVS(camera.origin)
        end
    end
    if next(cameras) == nil then hook.Remove("SetupPlayerVisibility", HOOK) end
end

--- What the camera could draw, and so what its client waits for.
local function drawnAround(origin)
    local indices = {}
    for _, entity in ipairs(ents.FindInPVS(origin)) do
        local drawn = IsValid(entity) and (entity:GetModel() or "") ~= "" and not entity:GetNoDraw()
        -- What a player carries is sent only to some.
        if drawn and not (IsValid(entity:GetOwner()) or IsValid(entity:GetParent())) and #indices < MAX_AWAITED then
            indices[#indices + 1] = entity:EntIndex()
        end
    end
    return indices
end

core.Listen("camera", function(request, sender)
    local key = sender:UserID() .. tostring(request.name)
    local ok, origin = pcall(core.VectorArg, request, "origin")
    cameras[key] = nil
    if not (ok and origin and core.IsEnabled()) or table.Count(cameras) >= MAX_CAMERAS then return end
    cameras[key] = { viewer = sender, origin = origin, expires = SysTime() + CAMERA_SECONDS }
    hook.Add("SetupPlayerVisibility", HOOK, addOrigins)
    core.Send("camera_entities", { name = request.name, indices = drawnAround(origin) }, sender)
end, function(sender) return core.SpeaksFor(sender, "screenshot", CAMERA_SECONDS) end)
