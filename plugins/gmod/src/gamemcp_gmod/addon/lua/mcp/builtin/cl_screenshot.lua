local core = MCP.internal

local FOLDER = "mcp/screenshots/"
local KEPT_PER_HOST = 100
local FRAME_SECONDS = 5
-- Time for the server to send the entities around a free camera.
local VISIBILITY_SECONDS = 0.3
-- Clamped in both directions, with no mipmaps.
local TEXTURE_FLAGS = bit.bor(4, 8, 256)

local inOwnView = false

--- Render targets are never freed, so every picture uses a corner of one that is as large as the screen.
local function renderTarget(role, depth)
    local name = string.format("mcp_%s_%dx%d", role, ScrW(), ScrH())
    return GetRenderTargetEx(name, ScrW(), ScrH(), RT_SIZE_LITERAL, depth, TEXTURE_FLAGS, 0, IMAGE_FORMAT_RGB888)
end

local function capture(shot)
    return render.Capture({ format = "jpeg", x = 0, y = 0, w = shot.width, h = shot.height, quality = shot.quality })
end

local function captureDrawing(shot, paint)
    render.PushRenderTarget(renderTarget("picture", MATERIAL_RT_DEPTH_SEPARATE), 0, 0, shot.width, shot.height)
    render.Clear(0, 0, 0, 255, true, true)
    inOwnView = true
    local ok, problem = pcall(paint)
    inOwnView = false
    local data = ok and capture(shot)
    render.PopRenderTarget()
    if not ok then error(problem, 0) end
    return data
end

local function captureScreen(shot)
    if shot.width == ScrW() and shot.height == ScrH() then return capture(shot) end
    local frame = renderTarget("frame", MATERIAL_RT_DEPTH_NONE)
    local material =
        CreateMaterial(frame:GetName(), "UnlitGeneric", { ["$basetexture"] = frame:GetName(), ["$ignorez"] = "1" })
    render.CopyRenderTargetToTexture(frame)
    return captureDrawing(shot, function()
        cam.Start2D()
        surface.SetDrawColor(255, 255, 255, 255)
        surface.SetMaterial(material)
        surface.DrawTexturedRect(0, 0, shot.width, shot.height)
        cam.End2D()
    end)
end

local function captureCamera(shot)
    return captureDrawing(
        shot,
        function()
            render.RenderView({
                origin = shot.origin,
                angles = shot.angles,
                fov = shot.fov,
                aspect = shot.width / shot.height,
                x = 0,
                y = 0,
                w = shot.width,
                h = shot.height,
                drawhud = shot.hud,
                drawviewmodel = false,
                drawviewer = true,
            })
        end
    )
end

local function plan(args)
    local origin, angles = core.VectorArg(args, "origin"), core.AngleArg(args, "angles")
    if (origin == nil) ~= (angles == nil) then core.Refuse("A free camera needs both origin and angles.") end
    if args.fov and not origin then core.Refuse("fov is for the free camera: pass origin and angles too.") end
    if args.trigger_seconds and not args.trigger then core.Refuse("trigger_seconds needs a trigger.") end
    local scale = math.min(1, (args.max_size or 1280) / math.max(ScrW(), ScrH()))
    return {
        origin = origin,
        angles = angles,
        fov = args.fov or 90,
        hud = args.hud or (args.hud == nil and not origin),
        width = math.max(1, math.Round(ScrW() * scale)),
        height = math.max(1, math.Round(ScrH() * scale)),
        quality = args.quality or 80,
        trigger = core.ExpressionArg(args, "trigger"),
        notBefore = SysTime() + (origin and VISIBILITY_SECONDS or 0),
    }
end

local function onFrame(shot)
    if shot.over or inOwnView or SysTime() < shot.notBefore then return end
    shot.sawFrame = true
    local ok, problem = pcall(function()
        if shot.trigger and not shot.trigger() then return end
        shot.over = true
        shot.data = (shot.origin and captureCamera or captureScreen)(shot)
    end)
    if not ok then
        shot.over, shot.error = true, tostring(problem)
    end
end

local function save(data, session)
    local folder = FOLDER .. string.lower(session) .. "/"
    file.CreateDir(folder)
    -- A picture that the user has renamed is theirs to keep.
    local earlier = {}
    for _, name in ipairs(file.Find(folder .. "*.jpg", "DATA", "namedesc") or {}) do
        if string.find(name, "^%d%d%d%d%d%d%.jpg$") then earlier[#earlier + 1] = name end
    end
    for index = KEPT_PER_HOST, #earlier do
        file.Delete(folder .. earlier[index])
    end
    local number = (tonumber(string.match(earlier[1] or "", "^%d+")) or 0) + 1
    local path = string.format("%s%06d.jpg", folder, number)
    return file.Write(path, data) ~= false and path or nil
end

local function failure(shot)
    if shot.error then return "lua_error", shot.error end
    if shot.over then
        return "capture_refused", "The game gives no picture while its Escape menu is open. Ask the user to close it."
    end
    if shot.sawFrame then return "trigger_timeout", "The trigger never became true." end
    return "no_frames", "The game is not drawing. Ask the user to restore its window."
end

local function answer(shot, args, session)
    if not shot.data then
        local code, message = failure(shot)
        return { ok = false, code = code, error = message }
    end
    local path = save(shot.data, session)
    if not path then
        return { ok = false, code = "write_failed", error = "Cannot write to data/" .. FOLDER .. ". Is the disk full?" }
    end
    local caption =
        string.format("%s, %dx%d", shot.origin and "Free camera" or "Player's view", shot.width, shot.height)
    local content = { { type = "text", text = caption } }
    if args.inline then
        content[2] = { type = "image", mimeType = "image/jpeg", data = util.Base64Encode(shot.data, true) }
    end
    return { content = content, path = path, width = shot.width, height = shot.height, inline = args.inline }
end

core.Implement("screenshot", function(args, ctx)
    local shot, name = plan(args), core.NewHandle("screenshot")
    local seconds = shot.trigger and (args.trigger_seconds or 10) or FRAME_SECONDS
    -- The frame can be read only inside a render hook.
    local event = (shot.hud or shot.origin) and "PostRender" or "PreDrawHUD"
    local function release()
        hook.Remove(event, name)
        if shot.origin then core.Send("camera", { name = name }) end
    end
    if shot.origin then
        seconds = seconds + VISIBILITY_SECONDS
        core.Send("camera", { name = name, origin = args.origin })
    end
    hook.Add(event, name, function() onFrame(shot) end)
    ctx.onCancel(release)
    return core.Await(ctx, { seconds = seconds, stop = function() return shot.over end }, function()
        release()
        return answer(shot, args, ctx.session)
    end)
end)
