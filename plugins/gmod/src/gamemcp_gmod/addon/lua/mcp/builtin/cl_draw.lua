-- The caller's own drawing, on every frame.
local core = MCP.internal

local EVENTS = { world = "PostDrawTranslucentRenderables", hud = "HUDPaint" }
local FIRST_FRAME_SECONDS = 2

core.Implement("debug_draw", function(args, ctx)
    local paint, space = core.CodeArg(args, "draw"), args.space or "world"
    local event, handle = EVENTS[space] or core.Refuse("space is world or hud."), core.NewHandle("debug")
    local replaced = args.replace and core.probes[args.replace]
    if replaced then replaced() end

    local drawn, problem, answered, cancelExpiry
    local function remove()
        core.probes[handle] = nil
        hook.Remove(event, handle)
        if cancelExpiry then cancelExpiry() end
    end
    core.probes[handle], cancelExpiry = remove, args.ttl and core.After(args.ttl, remove)
    hook.Add(event, handle, function(...)
        -- The world hook also fires for the depth pass and the skybox, where a marker would appear twice.
        local depthPass, _, skyboxPass = ...
        if depthPass or skyboxPass then return end
        local ok, raised = pcall(paint, ...)
        drawn = true
        if ok then return end
        problem = tostring(raised)
        remove()
        if answered then
            core.RecordEvent("error", "The drawing " .. handle .. " failed and was removed: " .. problem)
        end
    end)
    return core.Await(ctx, { seconds = FIRST_FRAME_SECONDS, stop = function() return drawn end }, function()
        answered = true
        if problem then
            return { ok = false, code = "lua_error", error = "The drawing failed and was removed: " .. problem }
        end
        local result = { handle = handle, hook = event, space = space, ttl = args.ttl, verified = drawn == true }
        result.replaced = args.replace and replaced ~= nil
        if not drawn then result.note = "No frame has been drawn yet. Is the window minimised, or the HUD hidden?" end
        return result
    end)
end)
