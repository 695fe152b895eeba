-- The map (a floor at z = 0 and a wall at x = 1000), traces, the server's tick and what clients are sent.
local standIn = ...
local host, live, loadstring = standIn.host, standIn.live, loadstring

local BRUSHES = {
    { Vector(-16384, -16384, -512), Vector(16384, 16384, 0) },
    { Vector(1000, -2000, 0), Vector(1100, 2000, 512) },
}
local VISIBLE_UNITS = 3000

function game.GetMap() return host.fact("map") end
function game.MaxPlayers() return host.fact("maxplayers") end
function game.SinglePlayer() return host.fact("singleplayer") end
function game.IsDedicated() return SERVER and host.fact("dedicated") end
function GetHostName() return GetConVar("hostname"):GetString() end

engine, system = {}, {}
function engine.ActiveGamemode() return host.fact("gamemode") end
function engine.GetGamemodes() return { { name = "base" }, { name = "sandbox" }, { name = "terrortown" } } end
function engine.GetAddons()
    -- One is wanted, one is turned off, and one is wanted but has never been downloaded.
    return {
        { wsid = "1", downloaded = true, mounted = host.fact("workshop_mounted") },
        { wsid = "2", downloaded = true, mounted = false },
        { wsid = "3", downloaded = false, mounted = false },
    }
end
function system.HasFocus() return false end

function util.IsValidModel(model) return standIn.MODELS[model] ~= nil end

function util.GetModelInfo(model)
    local shape = standIn.MODELS[model]
    return shape
        and {
            SkinCount = 2,
            BoneCount = 1,
            MeshCount = 1,
            MaterialCount = 1,
            SequenceCount = 1,
            AttachmentCount = 0,
            SurfacePropName = "metal_barrel",
            StaticProp = true,
            EyePosition = Vector(),
            HullMin = shape.mins,
            HullMax = shape.maxs,
            Materials = { "oil_drum001a" },
            Sequences = { { Name = "idle", Activity = "" } },
            Attachments = {},
        }
end

function util.GetModelMeshes(model)
    local corners = { { pos = standIn.MODELS[model].maxs - Vector(1, 1, 1) }, { pos = standIn.MODELS[model].mins } }
    return { { triangles = corners, verticies = corners } }
end

--- How far along a ray it enters a box, and through which face. Negative if it starts inside.
local function enters(start, delta, low, high)
    local first, last, normal = -math.huge, math.huge, Vector()
    for axis = 1, 3 do
        if delta[axis] ~= 0 then
            local a, b = (low[axis] - start[axis]) / delta[axis], (high[axis] - start[axis]) / delta[axis]
            if math.min(a, b) > first then
                first, normal = math.min(a, b), Vector()
                normal[axis] = delta[axis] > 0 and -1 or 1
            end
            last = math.min(last, math.max(a, b))
        elseif start[axis] <= low[axis] + 1e-6 or start[axis] >= high[axis] - 1e-6 then
            return nil
        end
    end
    if first < last and first <= 1 and last > 1e-6 then return first, normal end
end

local function trace(request, mins, maxs)
    local start, delta, ignored = request.start, request.endpos - request.start, {}
    local result = { Hit = false, HitWorld = false, HitSky = false, Fraction = 1, Entity = NULL, HitNormal = Vector() }
    result.StartSolid, result.AllSolid, result.HitTexture = false, false, "**empty**"
    local function consider(object, low, high)
        local fraction, normal = enters(start, delta, low - maxs, high - mins)
        if not fraction or fraction >= result.Fraction then return end
        result.Hit, result.Entity, result.HitWorld = true, object, object == game.GetWorld()
        result.Fraction, result.HitNormal, result.StartSolid = math.max(0, fraction), normal, fraction < -1e-6
        result.HitTexture = result.HitWorld and "CONCRETE/CONCRETEFLOOR028A" or "**studio**"
        result.MatType = result.HitWorld and MAT_CONCRETE or MAT_METAL
    end
    for _, brush in ipairs(BRUSHES) do
        consider(game.GetWorld(), brush[1], brush[2])
    end
    for _, object in ipairs(istable(request.filter) and request.filter or { request.filter }) do
        ignored[object] = true
    end
    for _, object in pairs(bit.band(request.mask or MASK_SOLID, CONTENTS_MONSTER) ~= 0 and standIn.entities or {}) do
        local state = live(object)
        if state.solid ~= SOLID_NONE and not ignored[object] then
            consider(object, state.pos + state.mins, state.pos + state.maxs)
        end
    end
    result.HitPos = start + delta * result.Fraction
    return result
end

function util.TraceLine(request) return trace(request, Vector(), Vector()) end
function util.TraceHull(request) return trace(request, request.mins, request.maxs) end

function util.PointContents(point)
    return util.TraceLine({ start = point, endpos = point, mask = MASK_SOLID_BRUSHONLY }).StartSolid and CONTENTS_SOLID
        or 0
end

local function literal(value)
    if isvector(value) or isangle(value) then
        return string.format("%s(%.9g,%.9g,%.9g)", type(value), value[1], value[2], value[3])
    end
    if isentity(value) then return IsValid(value) and "Entity(" .. value:EntIndex() .. ")" or "NULL" end
    if not istable(value) then return isstring(value) and string.format("%q", value) or tostring(value) end
    local parts = {}
    for key, item in pairs(value) do
        parts[#parts + 1] = "[" .. literal(key) .. "]=" .. literal(item)
    end
    return "{" .. table.concat(parts, ",") .. "}"
end
standIn.literal = literal

function standIn.parse(text) return assert(loadstring("return " .. text))() end

if CLIENT then return end

function game.ConsoleCommand(text) host.command(text) end

local origins = {}
function AddOriginToPVS(origin) origins[#origins + 1] = origin end
function ents.FindInPVS(origin)
    return standIn.where(function(object) return origin:Distance(object:GetPos()) < VISIBLE_UNITS end)
end

--- Moves an entity by its velocity, level first and then vertically. True if it ends on the ground.
function standIn.fall(object, seconds, pulled)
    local state, landed = live(object), false
    if pulled then state.velocity.z = state.velocity.z - GetConVar("sv_gravity"):GetFloat() * seconds end
    for _, part in ipairs({ Vector(state.velocity.x, state.velocity.y, 0), Vector(0, 0, state.velocity.z) }) do
        if part:Length() > 0 then
            local step = trace(
                { start = state.pos, endpos = state.pos + part * seconds, filter = object },
                state.mins,
                state.maxs
            )
            state.pos, landed = step.HitPos, step.Hit and part.z < 0
            if step.Hit then state.velocity = state.velocity - part end
        end
    end
    return landed
end

local function simulate(object, seconds)
    local state = live(object)
    if state.doomed then return standIn.delete_entity(object) end
    if object:IsPlayer() then return standIn.move_player(object, seconds) end
    local body = state.body and standIn.bodyOf(state.body)
    if body and not body.moves then
        state.velocity = Vector()
    elseif
        body
        and not body.asleep
        and state.movetype == MOVETYPE_VPHYSICS
        and standIn.fall(object, seconds, body.falls)
    then
        state.velocity, body.asleep = Vector(), true
    end
end

function standIn.init_post_entity()
    standIn.worldReady = true
    standIn.event("InitPostEntity")
end

function standIn.server_frame(hibernating, paused)
    standIn.realTime = host.now()
    if not (hibernating or paused) then
        local seconds = standIn.TICK * GetConVar("host_timescale"):GetFloat()
        standIn.curTime = standIn.curTime + seconds
        for _, object in ipairs(ents.GetAll()) do
            simulate(object, seconds)
        end
        standIn.event("Tick")
    end
    if not hibernating then standIn.event("Think") end
    standIn.run_timers()
end

local SERVER_ONLY =
    { slots = true, table = true, body = true, keyvalues = true, name = true, command = true, weapons = true }

--- What one client is sent: the state of what it can see, and only the existence of the rest.
function standIn.snapshot(index)
    local viewer, sent = Entity(index), {}
    if not IsValid(viewer) then return "{ entities = {}, time = 0 }" end
    origins = { viewer:GetPos() }
    standIn.event("SetupPlayerVisibility", viewer, viewer)
    for _, object in pairs(standIn.entities) do
        local state, visible = live(object), false
        for _, origin in ipairs(origins) do
            visible = visible or object:IsPlayer() or origin:Distance(state.pos) < VISIBLE_UNITS
        end
        local fields = { creation = state.creation }
        for key, value in pairs(visible and state or {}) do
            if not SERVER_ONLY[key] then fields[key] = value end
        end
        if object ~= game.GetWorld() then sent[state.index] = fields end
    end
    return literal({ entities = sent, time = standIn.curTime })
end

function standIn.receive_command(index, text)
    if text and IsValid(Entity(index)) then live(Entity(index)).command = standIn.parse(text) end
end
