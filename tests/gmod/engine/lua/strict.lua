-- Takes away what the game's Lua lacks. With the API list at hand, it also refuses to start if the stand-in has
-- a function that the game lacks in this realm, and checks the arguments of every call.
local standIn = ...
local signature = standIn.host.signature

local LUA_LIBRARIES =
    { string = true, table = true, math = true, os = true, debug = true, bit = true, coroutine = true }
local CHECKED =
    { string = true, number = true, boolean = true, table = true, Vector = true, Angle = true, ["function"] = true }
local REALM = SERVER and "s" or "c"

for _, name in ipairs({
    "io",
    "python",
    "package",
    "require",
    "module",
    "load",
    "loadstring",
    "loadfile",
    "dofile",
    "jit",
}) do
    _G[name] = nil
end
os = { time = os.time, date = os.date, clock = os.clock }
debug = { getinfo = debug.getinfo, getlocal = debug.getlocal, traceback = debug.traceback }
if not signature then return end

local function accepts(wanted, value)
    if type(value) == wanted.kind or (wanted.optional and value == nil) then return true end
    return wanted.kind == "string" and isnumber(value)
end

local function checkedArguments(types)
    local found = {}
    for position, word in ipairs(string.Explode(" ", types)) do
        local kind, marks = string.gsub(word, "%?$", "")
        if CHECKED[kind] then found[#found + 1] = { position = position, kind = kind, optional = marks > 0 } end
    end
    return found
end

local function checked(callback, name, types, skipped)
    local arguments = checkedArguments(types)
    if #arguments == 0 then return callback end
    return function(...)
        for _, wanted in ipairs(arguments) do
            local value = select(wanted.position + skipped, ...)
            if not accepts(wanted, value) then
                local problem = "bad argument #%d to '%s' (%s expected, got %s)"
                error(string.format(problem, wanted.position, name, wanted.kind, type(value)), 2)
            end
        end
        return callback(...)
    end
end

local replacements = {}

local function examine(holder, prefix, class)
    for key, callback in pairs(holder) do
        if isfunction(callback) then
            local realms, types = signature(class, prefix .. key)
            local exists = realms and (realms == "" or string.find(realms, REALM))
            local isOurs = string.find(debug.getinfo(callback, "S").source, "^=engine/")
            assert(
                exists or not isOurs,
                "the game has no " .. (class or "") .. " " .. prefix .. key .. " in this realm"
            )
            -- The checks themselves use the small helpers.
            if not exists then
                replacements[#replacements + 1] = { holder, key }
            elseif isOurs and not (string.find(key, "^is") or key == "type" or key == "Vector" or key == "Angle") then
                replacements[#replacements + 1] =
                    { holder, key, checked(callback, prefix .. key, types, class and 1 or 0) }
            end
        end
    end
end

examine(_G, "")
for name, library in pairs(_G) do
    if istable(library) and library ~= _G and (LUA_LIBRARIES[name] or string.find(name, "^%l")) then
        examine(library, name .. ".")
    end
end
for class, methods in pairs(standIn.classes) do
    examine(methods, "", class)
end
for _, replacement in ipairs(replacements) do
    replacement[1][replacement[2]] = replacement[3]
end
