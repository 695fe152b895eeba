-- Players, and the movement that their commands cause.
local standIn = ...
local live, methods = standIn.live, standIn.classes.Player

local JUMP_SPEED, DUCK_SHARE = 200, 0.3
local joined = 1

standIn.accessors(methods, live, {
    Nick = "nick",
    UserID = "userid",
    IsBot = "bot",
    IsListenServerHost = "hosting",
    Armor = "armor",
    Team = "team",
    Alive = "alive",
    GetPlayerColor = "player_color",
    GetWeaponColor = "weapon_color",
    GetWalkSpeed = "walk_speed",
    GetRunSpeed = "run_speed",
    InVehicle = "driving",
}, { SetEyeAngles = "view", SetPlayerColor = "player_color", SetWeaponColor = "weapon_color" })
standIn.accessors(standIn.classes.Entity, live, { EyeAngles = "view" }, {})

function methods:SteamID() return self:IsBot() and "BOT" or "STEAM_0:1:" .. self:UserID() end
function methods:SteamID64() return "7656119796026572" .. self:UserID() end
function methods:Crouching() return self:IsFlagSet(FL_DUCKING) end
function methods:GetCurrentViewOffset() return Vector(0, 0, self:Crouching() and 28 or 64) end
function methods:GetAimVector() return self:EyeAngles():Forward() end
function methods:GetActiveWeapon() return Entity(live(self).weapon or -1) end
function methods:ConCommand(line) standIn.host.command(live(self) and line .. "\n") end
function standIn.classes.Entity:EyePos() return self:GetPos() + self:GetCurrentViewOffset() end

player = {}
function player.GetAll()
    return standIn.where(function(object) return object:IsPlayer() end)
end
function player.GetBots()
    return standIn.where(function(object) return object:IsPlayer() and object:IsBot() end)
end
function player.GetHumans()
    return standIn.where(function(object) return object:IsPlayer() and not object:IsBot() end)
end
function player.GetCount() return #player.GetAll() end

local command, newCommand, commandState = standIn.class("CUserCmd")
standIn.accessors(
    command,
    function(self) return commandState[self] end,
    { CommandNumber = "number" },
    { SetViewAngles = "view", SetForwardMove = "forward", SetSideMove = "side", SetButtons = "buttons" }
)
function command:ClearMovement()
    commandState[self].forward, commandState[self].side = 0, 0
end

function standIn.new_command(fields)
    return newCommand(table.Merge({ number = 1, forward = 0, side = 0, buttons = 0 }, fields)), commandState
end

if CLIENT then return end

local function setFlag(state, flag, on)
    state.flags = on and bit.bor(state.flags, flag) or bit.band(state.flags, bit.bnot(flag))
end

standIn.accessors(methods, live, {}, { SetArmor = "armor" })
function methods:Freeze(frozen) setFlag(live(self), FL_FROZEN, frozen) end
function methods:GetInfoNum(name, default) return tonumber(standIn.host.user_info(self:EntIndex(), name)) or default end
function player.GetCountConnecting() return 0 end
function methods:Kick() live(self).doomed = true end
function methods:Kill()
    live(self).alive, live(self).health = false, 0
end
function methods:HasWeapon(class) return live(self).weapons[class] ~= nil end
function methods:SelectWeapon(class) live(self).weapon = live(self).weapons[class] or live(self).weapon end

function methods:Lock()
    setFlag(live(self), FL_FROZEN + FL_GODMODE, true)
    self:SetMoveType(MOVETYPE_NONE)
end

function methods:UnLock()
    setFlag(live(self), FL_FROZEN + FL_GODMODE, false)
    self:SetMoveType(MOVETYPE_WALK)
end

-- It spawns any class, not only weapons.
function methods:Give(class)
    local given = ents.Create(class)
    if IsValid(given) and given:IsWeapon() then
        live(self).weapons[class], live(given).pos = given:EntIndex(), self:GetPos()
    end
    return given
end

function standIn.spawn_player(object)
    local state = live(object)
    state.pos, state.velocity, state.view = Vector(0, (state.index - 1) * 100, 0), Vector(), Angle()
    state.alive, state.health, state.armor, state.weapons, state.weapon = true, 100, 0, {}, nil
    state.movetype, state.flags = MOVETYPE_WALK, FL_ONGROUND
    -- A new bot crouches after a few ticks. Only a spawn after that makes it stand.
    if state.stuckCrouching and state.ticks > 3 then state.stuckCrouching = false end
end

local function addPlayer(name, bot, hosting)
    local object = standIn.add_entity("player")
    joined = joined + 1
    table.Merge(live(object), {
        nick = name,
        userid = joined,
        bot = bot,
        hosting = hosting,
        ticks = 0,
        stuckCrouching = bot,
        team = 1001,
        max_health = 100,
        driving = false,
        model = "models/player/kleiner.mdl",
        solid = SOLID_BBOX,
        mins = Vector(-16, -16, 0),
        maxs = Vector(16, 16, 72),
        player_color = Vector(0.24, 0.34, 0.41),
        weapon_color = Vector(0.3, 1.8, 2.1),
        walk_speed = 200,
        run_speed = 400,
    })
    standIn.spawn_player(object)
    return object
end

function standIn.add_human(name, hosting) return addPlayer(name, false, hosting):EntIndex() end

function player.CreateNextBot(name)
    return player.GetCount() < game.MaxPlayers() and addPlayer(name, true, false) or NULL
end

local function wishedVelocity(state, input)
    local limit = bit.band(input.buttons, IN_SPEED) ~= 0 and state.run_speed or state.walk_speed
    if bit.band(input.buttons, IN_DUCK) ~= 0 then limit = limit * DUCK_SHARE end
    local wish = Angle(0, input.view.y, 0):Forward() * input.forward
        + Angle(0, input.view.y - 90, 0):Forward() * input.side
    return wish:Length() > limit and wish:GetNormalized() * limit or wish
end

--- Each acts once for each press, on what is within reach or in hand.
local function pressKeys(object, buttons)
    local state, weapon = live(object), object:GetActiveWeapon()
    local pressed = bit.band(buttons, bit.bnot(state.held or 0))
    state.held = buttons
    if bit.band(pressed, IN_USE) ~= 0 then
        local eye = object:EyePos()
        local reach = { start = eye, endpos = eye + object:GetAimVector() * 90, filter = object }
        local target = util.TraceLine(reach).Entity
        if IsValid(target) and target.Use then ProtectedCall(target.Use, target, object, object) end
    end
    if bit.band(pressed, IN_ATTACK) ~= 0 and IsValid(weapon) then
        live(weapon).clip = live(weapon).clip - 1
        if weapon.PrimaryAttack then ProtectedCall(weapon.PrimaryAttack, weapon) end
    end
end

function standIn.move_player(object, seconds)
    local state = live(object)
    local userCommand, states = standIn.new_command(state.command or { view = state.view })
    standIn.event("StartCommand", object, userCommand)
    local input = states[userCommand]
    if object:IsFlagSet(FL_FROZEN) then input = { view = state.view, forward = 0, side = 0, buttons = 0 } end
    -- A bot's command steers it without turning its head.
    if not state.bot and input.turned then state.view = input.view end
    state.command, state.ticks = nil, state.ticks + 1
    pressKeys(object, input.buttons)
    if state.movetype ~= MOVETYPE_WALK then return end

    local ducking = bit.band(input.buttons, IN_DUCK) ~= 0 or (state.stuckCrouching and state.ticks > 3)
    local jumping = bit.band(input.buttons, IN_JUMP) ~= 0
    setFlag(state, FL_DUCKING + FL_ANIMDUCKING, ducking)
    if object:IsOnGround() then
        state.velocity = wishedVelocity(state, input)
        -- Holding the key does not jump again.
        if jumping and not state.jumpHeld then state.velocity.z = JUMP_SPEED end
    end
    state.jumpHeld = jumping
    setFlag(state, FL_ONGROUND, standIn.fall(object, seconds, true))
end
