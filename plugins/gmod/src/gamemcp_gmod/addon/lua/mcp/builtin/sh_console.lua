-- Console commands, variables and output.
local core = MCP.internal

local function refuseBlocked(name)
    if IsConCommandBlocked(name) then
        core.Unable("command_blocked", "The engine blocks '%s' from Lua. Ask the user to type it in the console.", name)
    end
end

core.Implement("console_cmd", function(args)
    if not string.find(args.command, "%S") then core.Refuse("command is empty.") end
    core.RefuseSwitches(args.command)
    local unquoted = string.gsub(args.command, '"[^"\n]*"', "")
    for statement in string.gmatch(unquoted, "[^;\n]+") do
        refuseBlocked(string.match(statement, "%S+") or "")
    end
    if SERVER then game.ConsoleCommand(args.command .. "\n") end
    if CLIENT then LocalPlayer():ConCommand(args.command) end
    return { command = args.command }
end)

core.Implement("console_read", function(args)
    local events, lost, cursor = core.EventsSince(args.since or 0)
    -- A cursor from beyond the end belongs to an earlier map.
    if (args.since or 0) > cursor then
        events, lost = core.EventsSince(0)
    end
    while #events > (args.limit or #events) do
        table.remove(events, 1)
        lost = lost + 1
    end
    return { events = events, cursor = cursor, dropped = lost > 0 }
end)

local function describeConVar(name)
    local convar = GetConVar(name)
    if not convar then return { name = name, exists = false } end
    local row = {
        name = name,
        exists = true,
        help = convar:GetHelpText(),
        flags_raw = convar:GetFlags(),
        flags = MCP.util.DecodeBits("FCVAR_", convar:GetFlags()),
        min = convar:GetMin(),
        max = convar:GetMax(),
    }
    -- Reading needs no switch, and these are passwords.
    if convar:IsFlagSet(FCVAR_PROTECTED) then
        row.protected = true
    else
        row.value, row.default = convar:GetString(), convar:GetDefault()
        row.int, row.float, row.bool = convar:GetInt(), core.Tidy(convar:GetFloat()), convar:GetBool()
    end
    return row
end

core.Implement("cvar_state", function(args)
    if core.ExactlyOne(args, "name", "names") == "name" then return describeConVar(args.name) end
    local rows = {}
    for index, name in ipairs(args.names) do
        rows[index] = describeConVar(name)
    end
    return { count = #rows, cvars = rows }
end)

--- Whether a convar's text means the value that was asked for.
function core.SameValue(actual, requested)
    local a, b = tonumber(actual), tonumber(requested)
    return actual == requested or (a ~= nil and b ~= nil and math.abs(a - b) <= 1e-6 * math.max(1, math.abs(b)))
end

--- Settle options that hold once `read()` has stopped changing. Commands run on a later frame, and callbacks may
--- then change the value again.
function core.UntilSteady(read)
    local previous
    local function isSteady()
        local earlier = previous
        previous = read()
        return previous == earlier
    end
    return { seconds = 2, stable_for = 0.1, check = isSteady }
end

core.Implement("cvar_set", function(args, ctx)
    core.RefuseSwitches(args.name)
    local convar = GetConVar(args.name) or core.Refuse("This realm has no console variable '%s'.", args.name)
    refuseBlocked(args.name)
    local requested = isbool(args.value) and (args.value and "1" or "0") or tostring(args.value)
    if string.find(requested, '["%c]') then core.Refuse("The console cannot hold quotes or line breaks in a value.") end
    local before = convar:GetString()
    RunConsoleCommand(args.name, requested)
    return core.Await(ctx, core.UntilSteady(function() return convar:GetString() end), function(wait)
        local value = convar:GetString()
        local result =
            { name = args.name, requested = requested, before = before, value = value, changed = value ~= before }
        result.int, result.float, result.bool = convar:GetInt(), core.Tidy(convar:GetFloat()), convar:GetBool()
        result.took, result.stabilized = core.SameValue(value, requested), wait.settled
        if convar:IsFlagSet(FCVAR_PROTECTED) then result.flags = { "FCVAR_PROTECTED" } end
        if not result.took then result.note = "It was clamped or refused. cvar_state shows its bounds and flags." end
        return result
    end)
end)
