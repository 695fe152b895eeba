-- Turning the game's values into plain data.
local core = MCP.internal
local json = core.json

local MAX_DEPTH = 16
local MAX_NODES = 200000

function MCP.util.RealmName() return SERVER and "server" or "client" end

local function finite(value)
    if value ~= value then return "<nan>" end
    if math.abs(value) == math.huge then return value > 0 and "<inf>" or "<-inf>" end
    return value
end

--- The engine's floats hold seven digits, and the rest is noise.
function core.Tidy(value)
    value = finite(value)
    return isnumber(value) and tonumber(string.format("%.7g", value)) + 0 or value
end

--- A vector or an angle as a list, in the form that arguments take.
function core.Triple(value) return { core.Tidy(value[1]), core.Tidy(value[2]), core.Tidy(value[3]) } end

local function describeEntity(entity)
    if entity == game.GetWorld() then return { valid = false, class = "worldspawn", index = 0 } end
    if not IsValid(entity) then return { valid = false } end
    local name = entity:IsPlayer() and entity:Nick() or nil
    return { valid = true, class = entity:GetClass(), index = entity:EntIndex(), name = name }
end

local function plain(value, depth, budget)
    budget.nodes = budget.nodes - 1
    if value == nil or isstring(value) or isbool(value) then return value end
    if isnumber(value) then return finite(value) end
    if isvector(value) then return { x = core.Tidy(value.x), y = core.Tidy(value.y), z = core.Tidy(value.z) } end
    if isangle(value) then return { p = core.Tidy(value.p), y = core.Tidy(value.y), r = core.Tidy(value.r) } end
    if isentity(value) then return describeEntity(value) end
    if isfunction(value) then return "<function>" end
    if not istable(value) then return tostring(value) end
    if budget.open[value] then return "<cycle>" end
    if depth >= budget.depth then return { __truncated = true } end

    budget.open[value] = true
    local length, copy = json.Length(value), {}
    if length then
        for index = 1, length do
            if budget.nodes <= 0 then
                copy[index], length = { __truncated = true }, index
                break
            end
            copy[index] = plain(rawget(value, index), depth + 1, budget)
        end
        json.Array(copy, length)
    else
        for key, item in pairs(value) do
            if budget.nodes <= 0 then
                copy.__truncated = true
                break
            end
            copy[tostring(key)] = plain(item, depth + 1, budget)
        end
        json.Object(copy)
    end
    budget.open[value] = nil
    return copy
end

--- A copy that JSON can hold. Past `max_depth` or `max_nodes`, `__truncated` stands for what was left out.
function MCP.util.Serialize(value, options)
    options = options or {}
    return plain(
        value,
        0,
        { depth = options.max_depth or MAX_DEPTH, nodes = options.max_nodes or MAX_NODES, open = {} }
    )
end

--- Each field gets its own budget, so that a huge one can never push out `ok` or `error`.
function core.SerializeFields(result)
    local fields = json.Object()
    for key, value in pairs(result) do
        fields[tostring(key)] = MCP.util.Serialize(value)
    end
    return fields
end

--- Gives `get(method, ...)`, which is nil where the object lacks the method or the call fails.
function MCP.util.Getter(object)
    local function invoke(method, ...) return object[method](object, ...) end
    return function(method, ...)
        local ok, value = pcall(invoke, method, ...)
        if ok then return value end
    end
end

local namesByPrefix = {}

local function enumNames(prefix)
    if not namesByPrefix[prefix] then
        local names = {}
        for name, value in pairs(_G) do
            if isstring(name) and isnumber(value) and string.sub(name, 1, #prefix) == prefix then
                if not names[value] or name < names[value] then names[value] = name end
            end
        end
        namesByPrefix[prefix] = names
    end
    return namesByPrefix[prefix]
end

--- The constant's name, or the value itself if none has it.
function MCP.util.DecodeEnum(prefix, value) return value and (enumNames(prefix)[value] or value) end

--- The constant's value, or nil and a message.
function MCP.util.ResolveEnum(prefix, name)
    if isstring(name) and string.sub(name, 1, #prefix) == prefix and isnumber(_G[name]) then return _G[name] end
    local known = {}
    for _, candidate in pairs(enumNames(prefix)) do
        known[#known + 1] = candidate
    end
    table.sort(known)
    return nil, string.format("'%s' is not one of: %s", tostring(name), table.concat(known, ", "))
end

--- The names of the single-bit constants in a mask.
function MCP.util.DecodeBits(prefix, mask)
    if mask == nil then return nil end
    local found = {}
    for value, name in pairs(enumNames(prefix)) do
        if value ~= 0 and bit.band(value, value - 1) == 0 and bit.band(mask, value) ~= 0 then
            found[#found + 1] = name
        end
    end
    table.sort(found)
    return found
end

--- Sets `result[field]` to the first `limit` items, and `<field>_truncated` to whether there were more.
function core.SetCapped(result, field, items, limit)
    local kept = {}
    for index = 1, math.min(#items, limit) do
        kept[index] = items[index]
    end
    result[field], result[field .. "_truncated"] = kept, #items > limit
    return result
end

--- Whether `text` has `part` in it, in any letter case. Everything contains nil.
function core.Contains(text, part)
    return part == nil or string.find(string.lower(text), string.lower(part), 1, true) ~= nil
end

--- Adds the `source` and `line` where a function was written.
function core.AddSource(row, callback)
    if isfunction(callback) then
        local info = debug.getinfo(callback, "S")
        row.source, row.line = string.gsub(info.source, "^[@=]", ""), info.linedefined
    end
    return row
end

--- Adds `returns`, their count, and `result`: the one value, or a list of several.
function core.AddReturns(result, ...)
    result.returns = select("#", ...)
    if result.returns > 1 then
        result.result = json.Array({ ... }, result.returns)
    else
        result.result = ...
    end
    return result
end
