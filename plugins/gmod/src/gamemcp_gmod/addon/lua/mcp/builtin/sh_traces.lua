-- Rays and swept boxes.
local core = MCP.internal

local DEFAULT_DISTANCE = 16384

core.Implement("player_trace", function(args)
    local origin, mins, maxs = core.VectorArg(args, "origin"), core.HullArgs(args)
    return core.DescribePlayers(args, "traces", function(subject)
        local start = origin or subject:EyePos()
        local finish = start + subject:GetAimVector() * (args.distance or DEFAULT_DISTANCE)
        local trace = core.Trace({ start = start, endpos = finish, filter = subject, mins = mins, maxs = maxs })
        local block = MCP.trace.HitBlock(trace, start)
        block.subject, block.aim_angles = MCP.player.Identity(subject), subject:EyeAngles()
        block.hull = mins and { mins = mins, maxs = maxs }
        return block
    end)
end)

local function endOf(args, start)
    if core.ExactlyOne(args, "endpos", "dir") == "endpos" then
        if args.distance then core.Refuse("distance goes with dir, not with endpos.") end
        return core.VectorArg(args, "endpos")
    end
    local direction = core.VectorArg(args, "dir")
    if direction:Length() == 0 then core.Refuse("dir must not be zero.") end
    return start + direction:GetNormalized() * (args.distance or DEFAULT_DISTANCE)
end

core.Implement("world_trace", function(args)
    local start, mins, maxs = core.VectorArg(args, "start"), core.HullArgs(args)
    local mask, contents = core.EnumArg(args, "mask", "MASK_") or MASK_SOLID, util.PointContents(start)
    local result = { start_pos = start, point_contents_only = true }
    if args.distance ~= 0 or args.endpos then
        local finish, filter = endOf(args, start), {}
        for _, index in ipairs(args.filter or {}) do
            filter[#filter + 1] = core.EntityArg({ filter = index }, "filter")
        end
        local trace =
            core.Trace({ start = start, endpos = finish, mask = mask, filter = filter, mins = mins, maxs = maxs })
        result = MCP.trace.HitBlock(trace, start)
        result.end_pos, result.mask, result.hull =
            finish, args.mask or "MASK_SOLID", mins and { mins = mins, maxs = maxs }
        result.start_solid, result.all_solid = trace.StartSolid, trace.AllSolid
    end
    result.start_contents, result.start_contents_raw = MCP.util.DecodeBits("CONTENTS_", contents), contents
    return result
end)
