-- The game's mounted files and models.
local core = MCP.internal

local MAX_LISTED = 100

core.Implement("file_exists", function(args)
    local where = args.search_path or "GAME"
    local result = { path = args.path, search_path = where, exists = file.Exists(args.path, where) }
    if result.exists then
        local modified = file.Time(args.path, where)
        result.is_dir = file.IsDir(args.path, where)
        result.size_bytes = not result.is_dir and file.Size(args.path, where) or nil
        -- Files inside archives have no time of their own.
        if modified > 1 then
            result.modified_unix, result.modified = modified, os.date("!%Y-%m-%dT%H:%M:%SZ", modified)
        end
    end
    return result
end)

core.Implement("file_find", function(args)
    local where, limit = args.path or "GAME", args.limit or 200
    local files, folders = file.Find(args.pattern, where, args.sort or "nameasc")
    if not files then core.Refuse("'%s' is not a search path. Try GAME, LUA, DATA or MOD.", where) end
    local result = { pattern = args.pattern, path = where, file_count = #files, folder_count = #folders }
    return core.SetCapped(core.SetCapped(result, "files", files, limit), "folders", folders, limit)
end)

local function box(mins, maxs)
    return mins and maxs and { mins = mins, maxs = maxs, size = maxs - mins, center = (mins + maxs) / 2 }
end

local function meshBounds(model)
    local mins, maxs
    for _, part in ipairs(util.GetModelMeshes(model) or {}) do
        for _, vertex in ipairs(part.verticies or part.triangles) do
            local at = vertex.pos
            mins = mins and Vector(math.min(mins.x, at.x), math.min(mins.y, at.y), math.min(mins.z, at.z)) or at
            maxs = maxs and Vector(math.max(maxs.x, at.x), math.max(maxs.y, at.y), math.max(maxs.z, at.z)) or at
        end
    end
    return box(mins, maxs)
end

local function namesIn(entries)
    local names = {}
    for index, entry in ipairs(entries or {}) do
        names[index] = istable(entry) and entry.Name or entry
    end
    return names
end

core.Implement("model_info", function(args)
    local exists = string.find(string.lower(args.model), "%.mdl$") ~= nil and file.Exists(args.model, "GAME")
    local info = exists and util.GetModelInfo(args.model)
    if not info then return { model = args.model, exists = exists, info_available = false } end
    local result = {
        model = args.model,
        exists = true,
        info_available = true,
        skin_count = info.SkinCount,
        bone_count = info.BoneCount,
        mesh_count = info.MeshCount,
        material_count = info.MaterialCount,
        sequence_count = info.SequenceCount,
        attachment_count = info.AttachmentCount,
        surface_prop = info.SurfacePropName,
        static_prop = info.StaticProp,
        eye_position = info.EyePosition,
        bounds = box(info.HullMin, info.HullMax),
        render_bounds = args.include_render_bounds and meshBounds(args.model) or nil,
    }
    core.SetCapped(result, "materials", namesIn(info.Materials), MAX_LISTED)
    core.SetCapped(result, "sequences", namesIn(info.Sequences), MAX_LISTED)
    return core.SetCapped(result, "attachments", namesIn(info.Attachments), MAX_LISTED)
end)
