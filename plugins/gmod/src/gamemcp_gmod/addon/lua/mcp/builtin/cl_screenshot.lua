-- Pictures of the frame that the engine itself draws. A free camera moves that frame's view: drawing the scene again
-- with render.RenderView would skip RenderScene hooks, and leave portals black.
local core = MCP.internal

local HOOK = "MCP_Screenshot"
local FRAME_SECONDS = 5
-- The most time for the server to send the entities around a free camera.
local VISIBILITY_SECONDS = 3
-- Frames after which a view that is not our camera's is taken to be another addon's doing.
local MOST_MISSES = 20
-- Clamped in both directions, with no mipmaps.
local TEXTURE_FLAGS = bit.bor(4, 8, 256)

local shots, undos = {}, {}

--- Render targets are never freed, so every picture uses a corner of one that is as large as the screen.
local function renderTarget(role, depth)
    local name = string.format("mcp_%s_%dx%d", role, ScrW(), ScrH())
    return GetRenderTargetEx(name, ScrW(), ScrH(), RT_SIZE_LITERAL, depth, TEXTURE_FLAGS, 0, IMAGE_FORMAT_RGB888)
end

local function capture(shot)
    return render.Capture({ format = "jpeg", x = 0, y = 0, w = shot.width, h = shot.height, quality = shot.quality })
end

local function captureScreen(shot)
    if shot.width == ScrW() and shot.height == ScrH() then return capture(shot) end
    local frame = renderTarget("frame", MATERIAL_RT_DEPTH_NONE)
    local material =
        CreateMaterial(frame:GetName(), "UnlitGeneric", { ["$basetexture"] = frame:GetName(), ["$ignorez"] = "1" })
    render.CopyRenderTargetToTexture(frame)
    render.PushRenderTarget(renderTarget("picture", MATERIAL_RT_DEPTH_SEPARATE), 0, 0, shot.width, shot.height)
    local ok, data = pcall(function()
        render.Clear(0, 0, 0, 255, true, true)
        cam.Start2D()
        surface.SetDrawColor(255, 255, 255, 255)
        surface.SetMaterial(material)
        surface.DrawTexturedRect(0, 0, shot.width, shot.height)
        cam.End2D()
        return capture(shot)
    end)
    render.PopRenderTarget()
    if not ok then error(data, 0) end
    return data
end

local function plan(args)
    local origin, angles = core.VectorArg(args, "origin"), core.AngleArg(args, "angles")
    if (origin == nil) ~= (angles == nil) then core.Refuse("A free camera needs both origin and angles.") end
    if args.fov and not origin then core.Refuse("fov is for the free camera: pass origin and angles too.") end
    if args.trigger_seconds and not args.trigger then core.Refuse("trigger_seconds needs a trigger.") end
    local scale = math.min(1, (args.max_size or 1280) / math.max(ScrW(), ScrH()))
    return {
        name = core.NewHandle("screenshot"),
        origin = origin,
        angles = angles,
        fov = args.fov or 90,
        hud = args.hud or (args.hud == nil and not origin),
        width = math.max(1, math.Round(ScrW() * scale)),
        height = math.max(1, math.Round(ScrH() * scale)),
        quality = args.quality or 80,
        trigger = core.ExpressionArg(args, "trigger"),
        patience = SysTime() + VISIBILITY_SECONDS,
        misses = 0,
    }
end

core.Listen("camera_entities", function(answer)
    for _, shot in ipairs(shots) do
        if shot.name == answer.name then shot.awaited = answer.indices end
    end
end)

local function hasSurroundings(shot)
    for _, index in ipairs(shot.awaited or {}) do
        if not IsValid(Entity(index)) or Entity(index):IsDormant() then return false end
    end
    return shot.awaited ~= nil
end

local function attempt(shot, work)
    local ok, value = pcall(work, shot)
    if ok then return value end
    shot.over, shot.error = true, tostring(value)
end

--- Once true it stays so, for a trigger that holds on one frame only.
local function isDue(shot)
    if not (shot.due or shot.over) then
        shot.incomplete = shot.origin ~= nil and not hasSurroundings(shot)
        if shot.incomplete and SysTime() < shot.patience then return false end
        shot.due = not shot.trigger or attempt(shot, function() return shot.trigger() end)
    end
    return shot.due and not shot.over
end

local function take(shot)
    shot.data = attempt(shot, captureScreen)
    shot.over = true
end

--- The shot whose camera has the view. They take turns.
local function activeCamera()
    for _, shot in ipairs(shots) do
        if shot.origin and isDue(shot) then return shot end
    end
end

local viewed
local handlers = {}

function handlers.CalcView()
    viewed = activeCamera()
    return viewed and { origin = viewed.origin, angles = viewed.angles, fov = viewed.fov, drawviewer = true } or nil
end

function handlers.PreDrawViewModel() return viewed and true or nil end

-- After the 3D scene and before any 2D. It also runs for each portal or mirror, which draw into targets of their own.
function handlers.PreDrawHUD()
    if render.GetRenderTarget() ~= nil then return end
    if viewed and not viewed.over and EyePos():Distance(viewed.origin) < 1 then
        viewed.framed = true
        if not viewed.hud then take(viewed) end
    end
    for _, shot in ipairs(shots) do
        if not (shot.origin or shot.hud or viewed) and isDue(shot) then take(shot) end
    end
end

function handlers.PostRender()
    local camera = viewed or activeCamera()
    if camera and not camera.over then
        if camera.framed then take(camera) end
        camera.misses = camera.misses + 1
        camera.over = camera.over or camera.misses > MOST_MISSES
    end
    for _, shot in ipairs(shots) do
        shot.sawFrame = true
        if shot.hud and not (shot.origin or viewed) and isDue(shot) then take(shot) end
    end
end

--- Hooks run in no fixed order, and one that returns or fails ends the event. Ours must run all the same.
local function hookFirst(event, handler)
    local others = hook.GetTable()[event] or {}
    for _, key in ipairs(table.GetKeys(others)) do
        undos[#undos + 1] = MCPWatch.Detour(others, key, function(original, ...)
            if event == "CalcView" or event == "PreDrawViewModel" then
                local ours = handler()
                if ours then return ours end
                return original(...)
            end
            -- Its error is reported as ever, but no longer ends the event.
            ProtectedCall(original, ...)
        end)
    end
    hook.Add(event, HOOK, handler)
    undos[#undos + 1] = function() hook.Remove(event, HOOK) end
end

local function begin(shot, args)
    if not shots[1] then
        for event, handler in pairs(handlers) do
            hookFirst(event, handler)
        end
    end
    shots[#shots + 1] = shot
    if shot.origin then core.Send("camera", { name = shot.name, origin = args.origin }) end
end

local function release(shot)
    for index = #shots, 1, -1 do
        if shots[index] == shot then table.remove(shots, index) end
    end
    if viewed == shot then viewed = nil end
    if shot.origin then core.Send("camera", { name = shot.name }) end
    while undos[1] and not shots[1] do
        table.remove(undos)()
    end
end

local function failure(shot)
    if shot.error then return "lua_error", shot.error end
    if shot.misses > MOST_MISSES then
        return "camera_overridden", "Another addon controls the view. Move the player there with player_set_sv instead."
    end
    if shot.over then
        return "capture_refused", "The game gives no picture while its Escape menu is open. Ask the user to close it."
    end
    if not shot.sawFrame then return "no_frames", "The game is not drawing. Ask the user to restore its window." end
    if shot.trigger and not shot.due then return "trigger_timeout", "The trigger never became true." end
    return "no_frames", "Another addon draws the whole scene itself, so there is no frame without the HUD. Pass hud."
end

local function answer(shot, args, session)
    if not shot.data then
        local code, message = failure(shot)
        return { ok = false, code = code, error = message }
    end
    local caption =
        string.format("%s, %dx%d", shot.origin and "Free camera" or "Player's view", shot.width, shot.height)
    local result = { content = { { type = "text", text = caption } }, inline = args.inline }
    result.width, result.height = shot.width, shot.height
    if shot.incomplete then result.note = "Some entities near the camera had not arrived, and may be missing." end
    if not core.IsGuest() then return core.WithSavedScreenshot(result, shot.data, session) end
    result.unsaved_jpeg = util.Base64Encode(shot.data, true)
    return result
end

core.Implement("screenshot", function(args, ctx)
    local shot = plan(args)
    local seconds = shot.trigger and (args.trigger_seconds or 10) or FRAME_SECONDS
    begin(shot, args)
    ctx.onCancel(function() release(shot) end)
    local waiting = { seconds = seconds + (shot.origin and VISIBILITY_SECONDS or 0) }
    function waiting.stop() return shot.over end
    return core.Await(ctx, waiting, function()
        release(shot)
        return answer(shot, args, ctx.session)
    end)
end)
