-- Walks a player by writing their user commands, so that the game's own movement code does the moving.
local core = MCP.internal

local EVENT = SERVER and "StartCommand" or "CreateMove"
local FIRST_COMMAND_SECONDS = 1
local TELEPORT_UNITS = 150
local STUCK_UNITS, STUCK_SECONDS = 4, 0.6
local SAMPLE_SECONDS, MAX_SAMPLES = 0.05, 60
local SAMPLE_LIMITS = { max_depth = 4, max_nodes = 100 }

local KEYS =
    { use = IN_USE, attack = IN_ATTACK, attack2 = IN_ATTACK2, reload = IN_RELOAD, walk = IN_WALK, zoom = IN_ZOOM }

local walking = {}

local function inputsAt(walk, elapsed)
    local args = walk.args
    local inputs, wave = { forward = args.forward or 0, side = args.side or 0 }, args.oscillate
    if wave then
        local swing = (wave.amplitude or 1) * math.sin(2 * math.pi * elapsed / (wave.period_seconds or 1))
        inputs[wave.channel] = math.Clamp(inputs[wave.channel] + swing, -1, 1)
    end
    return inputs.forward, inputs.side
end

local function viewAt(walk, elapsed)
    local base = walk.aim and walk.aim(walk.subject:EyePos()) or walk.facing
    local pitch = math.Clamp(math.NormalizeAngle(base.p) + (walk.args.pitch_rate or 0) * elapsed, -89, 89)
    return Angle(pitch, math.NormalizeAngle(base.y + (walk.args.yaw_rate or 0) * elapsed), 0)
end

local function wantsJump(walk, command)
    local grounded = walk.subject:IsOnGround()
    walk.airborne = walk.airborne or not grounded
    if not walk.args.bhop then return walk.args.jump and not walk.airborne end
    -- The key must come up between jumps. A command numbered 0 is never sent, so it does not count.
    local press = grounded and not walk.jumpHeld
    if SERVER or command:CommandNumber() ~= 0 then walk.jumpHeld = press end
    return press
end

local function steer(walk, command)
    local args, subject, elapsed = walk.args, walk.subject, SysTime() - walk.started
    local view, forward, side = viewAt(walk, elapsed), inputsAt(walk, elapsed)
    local speed = args.run and subject:GetRunSpeed() or subject:GetWalkSpeed()
    -- A portal turns whoever passes through, and holding the old heading would walk them back into it.
    local teleported = walk.teleported or subject:GetPos():Distance(walk.previous) > TELEPORT_UNITS
    if teleported and not (args.look_at or args.look_at_entity) then
        view, walk.viewReleased = subject:EyeAngles(), true
    end
    if SERVER or not walk.viewReleased then command:SetViewAngles(view) end
    -- For a bot the command's angles only steer; they do not turn its head.
    if SERVER then subject:SetEyeAngles(view) end
    if SERVER or command:CommandNumber() ~= 0 then walk.commands = walk.commands + 1 end
    command:ClearMovement()
    command:SetForwardMove(forward * speed)
    command:SetSideMove(side * speed)
    command:SetButtons(
        bit.bor(
            (forward > 0 and IN_FORWARD) or (forward < 0 and IN_BACK) or 0,
            (side > 0 and IN_MOVERIGHT) or (side < 0 and IN_MOVELEFT) or 0,
            walk.keys,
            args.run and IN_SPEED or 0,
            args.crouch and IN_DUCK or 0,
            wantsJump(walk, command) and IN_JUMP or 0
        )
    )
end

local function takeSample(walk, elapsed)
    local subject = walk.subject
    local row = { t = math.Round(elapsed, 3), pos = core.Triple(subject:GetPos()), onground = subject:IsOnGround() }
    row.speed = math.Round(subject:GetVelocity():Length2D(), 1)
    if walk.sample and not walk.sampleError then
        local ok, value = pcall(walk.sample, subject)
        if ok then
            row.v = MCP.util.Serialize(value, SAMPLE_LIMITS)
        else
            walk.sampleError = tostring(value)
        end
    end
    walk.path[#walk.path + 1], walk.nextSample = row, elapsed + SAMPLE_SECONDS
end

--- Judged in game time, so that a pause or a hitch is not taken for a wall.
local function isStuck(walk, position)
    local pushing = (walk.args.forward or 0) ~= 0 or (walk.args.side or 0) ~= 0
    if not walk.anchor or (position - walk.anchor):Length2D() > STUCK_UNITS or not pushing then
        walk.anchor, walk.anchored = position, CurTime()
    end
    return CurTime() - walk.anchored > STUCK_SECONDS
end

local function reasonToEnd(walk, elapsed)
    local args, subject = walk.args, walk.subject
    if not IsValid(subject) then return "player_left" end
    local position, goal = subject:GetPos(), walk.goal and walk.goal()
    local jumped = position:Distance(walk.previous) > TELEPORT_UNITS
    walk.previous, walk.teleported = position, walk.teleported or jumped
    walk.topSpeed = math.max(walk.topSpeed, subject:GetVelocity():Length2D())
    if elapsed >= walk.nextSample then takeSample(walk, elapsed) end
    if jumped and args.stop_on_teleport then return "teleport" end
    if goal and position:Distance(goal) <= args.stop_near.distance then return "near" end
    if args.distance and (position - walk.origin):Length2D() >= args.distance then return "distance" end
    if walk.condition and walk.condition(subject) then return "until" end
    if isStuck(walk, position) and args.stop_when_stuck ~= false then return "stuck" end
end

local function goalOf(near)
    if not near then return nil end
    core.ExactlyOne(near, "point", "entity")
    local point, entity = core.VectorArg(near, "point"), core.EntityArg(near, "entity")
    return function() return IsValid(entity) and entity:GetPos() or point end
end

local function keysOf(names)
    local keys = 0
    for _, name in ipairs(names or {}) do
        keys = bit.bor(keys, KEYS[name] or core.Refuse("There is no key '%s' to press.", tostring(name)))
    end
    return keys
end

local function clipOf(subject)
    local weapon = subject:GetActiveWeapon()
    return IsValid(weapon) and weapon:Clip1() or nil
end

--- What the keys were pressed at, and with.
local function describePress(walk)
    local subject = walk.subject
    local eye, weapon = subject:EyePos(), subject:GetActiveWeapon()
    local trace = core.Trace({ start = eye, endpos = eye + subject:GetAimVector() * 16384, filter = subject })
    return {
        keys = walk.args.press,
        aimed_at = IsValid(trace.Entity) and core.Brief(trace.Entity) or nil,
        distance = math.Round(eye:Distance(trace.HitPos), 1),
        weapon = IsValid(weapon) and weapon:GetClass() or nil,
        clip_before = walk.clip,
        clip_after = clipOf(subject),
    }
end

local function plan(args)
    local subject
    if SERVER then subject = core.PlayersArg(args, { allow_all = false, allow_host = false })[1] end
    if CLIENT then subject = LocalPlayer() end
    core.AtMostOne(args, "jump", "bhop")
    if (args.look_at or args.look_at_entity) and (args.yaw_rate or args.pitch_rate) then
        core.Refuse("A view that follows a target cannot also turn at a rate.")
    end
    if walking[subject] then
        core.Unable("busy", "%s is being walked already. Wait, or cancel that job.", subject:Nick())
    end
    return {
        args = args,
        subject = subject,
        keys = keysOf(args.press),
        clip = args.press and clipOf(subject),
        commands = 0,
        aim = core.AimArg(args),
        goal = goalOf(args.stop_near),
        condition = core.ExpressionArg(args, "until", "local ply = ... "),
        sample = core.ExpressionArg(args, "sample_expr", "local ply = ... "),
        start = core.PoseOf(subject),
        origin = subject:GetPos(),
        facing = subject:EyeAngles(),
        started = SysTime(),
        previous = subject:GetPos(),
        path = {},
        nextSample = 0,
        topSpeed = 0,
    }
end

local function report(walk, wait)
    local subject = walk.subject
    local result = { duration = math.Round(wait.elapsed, 3), start = walk.start }
    result.ended_reason = walk.reason or (wait.error and "error") or "duration"
    if wait.error then
        result.ok, result.code, result.error = false, "lua_error", wait.error
    elseif walk.commands == 0 and not walk.reason then
        result.ok, result.code = false, "no_input"
        result.error = "No input reached the player: the game is paused, or another addon's " .. EVENT .. " hook fails."
    end
    if IsValid(subject) then
        takeSample(walk, wait.elapsed)
        result.target, result.movetype = MCP.player.Identity(subject), core.entityFields.movetype(subject)
        result.frozen = subject:IsFlagSet(FL_FROZEN)
        result["end"], result.pressed = core.PoseOf(subject), walk.keys ~= 0 and describePress(walk) or nil
        if SERVER and not subject:IsBot() then
            result.warning = "A human's client predicts otherwise, so they saw jitter."
        end
    end
    result.displacement, result.max_speed =
        math.Round(walk.origin:Distance(walk.previous), 1), math.Round(walk.topSpeed, 1)
    result.view_hold_released = walk.viewReleased == true
    result.ever_airborne, result.teleported = walk.airborne == true, walk.teleported == true
    result.trajectory, result.sample_count, result.sample_error =
        core.Thin(walk.path, MAX_SAMPLES), #walk.path, walk.sampleError
    return result
end

core.Implement("player_walk", function(args, ctx)
    local walk, name = plan(args), core.NewHandle("walk")
    local function release()
        walking[walk.subject] = nil
        hook.Remove(EVENT, name)
    end
    local function isOver(elapsed)
        walk.reason = reasonToEnd(walk, elapsed)
        return walk.reason
    end
    walking[walk.subject] = true
    hook.Add(EVENT, name, function(first, second)
        if CLIENT then steer(walk, first) end
        if SERVER and first == walk.subject then steer(walk, second) end
    end)
    ctx.onCancel(release)
    -- A short press outlasts a hitch, so that it is not over before one command has carried it.
    local function isDone(elapsed) return isOver(elapsed) or (elapsed >= args.seconds and walk.commands > 0) end
    return core.Await(ctx, { seconds = args.seconds + FIRST_COMMAND_SECONDS, stop = isDone }, function(wait)
        release()
        return report(walk, wait)
    end)
end)
