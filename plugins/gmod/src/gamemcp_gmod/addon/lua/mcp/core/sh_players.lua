-- Choosing players from a tool's arguments.
local core = MCP.internal

local SELECTORS = { "all", "host", "bot", "name", "userid", "entindex", "steamid" }

local function playersWhere(test)
    local found = {}
    for _, candidate in ipairs(player.GetAll()) do
        if test(candidate) then found[#found + 1] = candidate end
    end
    return found
end

local function namesOf(players)
    local names = {}
    for index, each in ipairs(players) do
        names[index] = string.format("%s (userid %d)", each:Nick(), each:UserID())
    end
    return names[1] and table.concat(names, ", ") or "nobody"
end
core.NamesOf = namesOf

function core.HostPlayer()
    return playersWhere(function(each) return each:IsListenServerHost() and not each:IsBot() end)[1]
end

--- Whom a tool means when it is not told: on a client its own player, and on the server the host.
function core.DefaultPlayer() return CLIENT and IsValid(LocalPlayer()) and LocalPlayer() or core.HostPlayer() end

local function matching(selector, wanted)
    if selector == "host" then return { core.HostPlayer() } end
    if selector == "name" then
        local exact = playersWhere(function(each) return each:Nick() == wanted end)
        return exact[1] and exact
            or playersWhere(function(each) return core.Contains(each:Nick(), tostring(wanted)) end)
    end
    return playersWhere(function(each)
        if selector == "bot" then return each:IsBot() end
        if selector == "userid" then return each:UserID() == tonumber(wanted) end
        if selector == "entindex" then return each:EntIndex() == tonumber(wanted) end
        return each:SteamID() == wanted or each:SteamID64() == wanted
    end)
end

--- The players that the arguments select, or nil and a message.
--- Options: `allow_all` and `allow_host`, true by default, and `default_host`.
function MCP.player.Resolve(args, options)
    options = options or {}
    local barred = { all = options.allow_all == false, host = options.allow_host == false }
    local given, permitted = {}, {}
    for _, selector in ipairs(SELECTORS) do
        if args[selector] then given[#given + 1] = selector end
        if not barred[selector] and selector ~= "steamid" then permitted[#permitted + 1] = selector end
    end
    if options.default_host and not given[1] and core.DefaultPlayer() then return { core.DefaultPlayer() } end
    local selector = given[1] or (options.default_host and "host")
    if not selector or #given > 1 or barred[selector] then
        return nil, "Choose the player with exactly one of: " .. table.concat(permitted, ", ") .. "."
    end
    if selector == "all" then return player.GetAll() end
    local found = matching(selector, args[selector])
    if #found == 1 then return found end
    if #found > 1 then return nil, "Several players match; pick one by userid: " .. namesOf(found) .. "." end
    return nil, string.format("No player matches '%s'. In the game: %s.", selector, namesOf(player.GetAll()))
end

function MCP.player.Identity(subject)
    return {
        name = subject:Nick(),
        userid = subject:UserID(),
        entindex = subject:EntIndex(),
        steamid = subject:SteamID(),
        is_bot = subject:IsBot(),
        is_host = subject:IsListenServerHost() and not subject:IsBot(),
    }
end

function core.PoseOf(subject)
    local triple = core.Triple
    return { pos = triple(subject:GetPos()), ang = triple(subject:EyeAngles()), vel = triple(subject:GetVelocity()) }
end

function core.PlayersArg(args, options)
    local found, problem = MCP.player.Resolve(args, options)
    return found or core.Refuse("%s", problem)
end

--- `describe` of one player, or with `all` a list of them under `field`.
function core.DescribePlayers(args, field, describe)
    local rows = {}
    for index, subject in ipairs(core.PlayersArg(args, { default_host = true })) do
        rows[index] = describe(subject)
    end
    return args.all and { count = #rows, [field] = rows } or rows[1]
end

--- From `angles`, `look_at` or `look_at_entity`: a function that gives the view angles for an eye position, or nil.
function core.AimArg(args)
    if not core.AtMostOne(args, "angles", "look_at", "look_at_entity") then return nil end
    local angles, point = core.AngleArg(args, "angles"), core.VectorArg(args, "look_at")
    local entity = core.EntityArg(args, "look_at_entity")
    return function(eye)
        if IsValid(entity) then point = entity:WorldSpaceCenter() end
        local aim = angles or (point - eye):Angle()
        return Angle(math.Clamp(math.NormalizeAngle(aim.p), -89, 89), math.NormalizeAngle(aim.y), aim.r)
    end
end
