-- Reading the built-in tools' arguments. A tool reads them all before it changes anything.
local core = MCP.internal

--- Ends the call with a message, before it has had any effect.
function core.Refuse(format, ...) error({ refusal = string.format(format, ...), code = "invalid_argument" }, 0) end

--- Like Refuse, where the arguments are fine and the state of the game is not.
function core.Unable(code, format, ...) error({ refusal = string.format(format, ...), code = code }, 0) end

local function numbers(value, name)
    if not (istable(value) and isnumber(value[1]) and isnumber(value[2]) and isnumber(value[3])) then
        core.Refuse("%s must be a list of three numbers.", name)
    end
    -- Beyond this the engine removes the entity, or crashes in its physics.
    if math.max(math.abs(value[1]), math.abs(value[2]), math.abs(value[3])) > 1e6 then
        core.Refuse("%s is out of range: each number must be within a million.", name)
    end
    return value[1], value[2], value[3]
end

function core.VectorArg(args, name) return args[name] ~= nil and Vector(numbers(args[name], name)) or nil end

function core.AngleArg(args, name) return args[name] ~= nil and Angle(numbers(args[name], name)) or nil end

function core.ColorArg(args, name)
    if args[name] == nil then return nil end
    local r, g, b = numbers(args[name], name)
    local a = args[name][4] or 255
    return Color(math.Clamp(r, 0, 255), math.Clamp(g, 0, 255), math.Clamp(b, 0, 255), math.Clamp(a, 0, 255))
end

function core.EnumArg(args, name, prefix)
    if args[name] == nil then return nil end
    local value, problem = MCP.util.ResolveEnum(prefix, args[name])
    if not value then core.Refuse("%s: %s.", name, problem) end
    return value
end

function core.EntityArg(args, name)
    if args[name] == nil then return nil end
    local entity = Entity(args[name])
    if not IsValid(entity) then
        core.Refuse("%s: no usable entity has the index %s. Look it up with entity_find.", name, tostring(args[name]))
    end
    return entity
end

--- `mins` and `maxs`, which come together or not at all.
function core.HullArgs(args)
    local mins, maxs = core.VectorArg(args, "mins"), core.VectorArg(args, "maxs")
    if (mins == nil) ~= (maxs == nil) then core.Refuse("Pass both mins and maxs, or neither.") end
    if mins then OrderVectors(mins, maxs) end
    return mins, maxs
end

--- Which of these arguments was given, if any. False counts as not given.
function core.AtMostOne(args, ...)
    local given = {}
    for _, name in ipairs({ ... }) do
        if args[name] then given[#given + 1] = name end
    end
    if #given > 1 then core.Refuse("Pass only one of %s.", table.concat(given, " and ")) end
    return given[1]
end

function core.ExactlyOne(args, ...)
    return core.AtMostOne(args, ...) or core.Refuse("Pass one of: %s.", table.concat({ ... }, ", "))
end

--- Compiles Lua from an argument. `prelude` goes on its first line, so that line numbers stay true.
function core.CodeArg(args, name, prelude)
    if args[name] == nil then return nil end
    local compiled = CompileString((prelude or "") .. args[name] .. "\n", name, false)
    if not isfunction(compiled) then
        core.Unable("syntax_error", "%s does not compile: %s", name, tostring(compiled))
    end
    return compiled
end

function core.ExpressionArg(args, name, prelude) return core.CodeArg(args, name, (prelude or "") .. "return ") end

--- A path as include() takes it. The data folder, where tools and addons can write, is never reachable.
function core.LuaPathArg(args, name)
    local path = string.gsub(tostring(args[name]), "\\", "/")
    -- One spelling for each file, since some are refused by name.
    path = string.sub(string.gsub(string.gsub("/" .. path, "/[./]*/", "/"), "/+", "/"), 2)
    local lowered = string.lower(path)
    if
        string.find(tostring(args[name]), "..", 1, true)
        or string.find(tostring(args[name]), "^[/\\]")
        or string.find(path, "[:~%c]")
        or string.find(path, "[. ]/")
        or string.find(lowered, "^[./]*data/")
        or not string.find(lowered, "%.lua$")
    then
        core.Refuse("%s must be a .lua file below lua/, such as autorun/my_addon.lua, and not in data/.", name)
    end
    -- Errors name files from the game's folder, and people paste those.
    local below = string.match(path, "^addons/[^/]+/lua/(.+)")
        or string.match(path, "^lua/(.+)")
        or string.match(path, "^addons/[^/]+/gamemodes/(.+)")
        or string.match(path, "^gamemodes/(.+)")
    if core.HasSource(path) then return path end
    if below and not string.find(string.lower(below), "^data/") and core.HasSource(below) then return below end
    core.Unable(
        "file_not_found",
        "The %s has no Lua file '%s'. A new addon is mounted only when the game starts, "
            .. "and a client file needs AddCSLuaFile.",
        MCP.util.RealmName(),
        path
    )
end
