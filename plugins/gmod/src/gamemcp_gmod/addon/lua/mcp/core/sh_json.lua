-- The engine's JSON will not do for the bridge: it writes {} as [] and 1 as 1.0, reads the text "[1 2 3]" as a Vector,
-- and forgets a null at the end of an array.
local json = {}
MCP.internal.json = json

local MAX_DEPTH = 100
local OBJECT = { is_object = true }
local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }
local UNESCAPES = { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }

--- Marks a table as an object, even while it is empty.
function json.Object(value) return setmetatable(value or {}, OBJECT) end

--- Marks a table as an array that has `length` items, some of which may be nil.
function json.Array(value, length) return setmetatable(value, { array_length = length }) end

--- The number of items in an array, or nil for an object.
function json.Length(value)
    local marks = getmetatable(value)
    if istable(marks) then
        if rawget(marks, "is_object") then return nil end
        if rawget(marks, "array_length") then return marks.array_length end
    end
    local count = 0
    for _ in pairs(value) do
        count = count + 1
        if rawget(value, count) == nil then return nil end
    end
    return count
end

local function quote(text)
    local escaped = string.gsub(
        text,
        '[%c"\\]',
        function(character) return ESCAPES[character] or string.format("\\u%04x", string.byte(character)) end
    )
    return '"' .. escaped .. '"'
end

local function numberText(value)
    local short = string.format("%.15g", value)
    return tonumber(short) == value and short or string.format("%.17g", value)
end

--- Only text counts against `parts.room`, since only text is unbounded. Once that is used up, none is copied.
local function writeText(text, parts)
    local quoted = #text <= parts.room and quote(text) or text
    parts.room, parts[#parts + 1] = parts.room - #quoted, quoted
end

local function write(value, parts)
    if isstring(value) then
        writeText(value, parts)
    elseif isnumber(value) then
        parts[#parts + 1] = numberText(value)
    elseif not istable(value) then
        parts[#parts + 1] = value == nil and "null" or tostring(value)
    elseif json.Length(value) then
        parts[#parts + 1] = "["
        for index = 1, json.Length(value) do
            if index > 1 then parts[#parts + 1] = "," end
            write(value[index], parts)
        end
        parts[#parts + 1] = "]"
    else
        local keys = table.GetKeys(value)
        table.sort(keys)
        parts[#parts + 1] = "{"
        for index, key in ipairs(keys) do
            if index > 1 then parts[#parts + 1] = "," end
            writeText(key, parts)
            parts[#parts + 1] = ":"
            write(value[key], parts)
        end
        parts[#parts + 1] = "}"
    end
end

--- Takes only plain data with string keys, as MCP.util.Serialize gives it. Gives nil if it would pass `limit` bytes.
function json.Encode(value, limit)
    limit = limit or math.huge
    local parts = { room = limit }
    write(value, parts)
    if parts.room < 0 then return nil end
    local text = table.concat(parts)
    return #text <= limit and text or nil
end

local function readCodePoint(text, at)
    local unit = tonumber(assert(string.match(text, "^%x%x%x%x", at)), 16)
    local low = unit >= 0xD800 and unit < 0xDC00 and string.match(text, "^\\u([dD][c-fC-F]%x%x)", at + 4)
    if low then return 0x10000 + (unit - 0xD800) * 0x400 + tonumber(low, 16) - 0xDC00, at + 10 end
    return (unit >= 0xD800 and unit < 0xE000) and 0xFFFD or unit, at + 4
end

local function readString(text, at)
    local parts = {}
    while true do
        local stop = assert(string.find(text, '["\\]', at))
        parts[#parts + 1] = string.sub(text, at, stop - 1)
        if string.sub(text, stop, stop) == '"' then return table.concat(parts), stop + 1 end
        local escape = string.sub(text, stop + 1, stop + 1)
        if escape == "u" then
            local point
            point, at = readCodePoint(text, stop + 2)
            parts[#parts + 1] = utf8.char(point)
        else
            parts[#parts + 1], at = assert(UNESCAPES[escape]), stop + 2
        end
    end
end

--- The next character that is not white space, and the position after it.
local function readMark(text, at) return string.match(text, "^%s*(.?)()", at) end

local read

local function readContainer(text, at, depth, closer)
    assert(depth < MAX_DEPTH)
    local items, count = {}, 0
    local mark, after = readMark(text, at)
    while mark ~= closer do
        count = count + 1
        local key = count
        if closer == "}" then
            key, at = read(text, at, depth + 1)
            mark, at = readMark(text, at)
            assert(isstring(key) and mark == ":")
        end
        items[key], at = read(text, at, depth + 1)
        mark, after = readMark(text, at)
        assert(mark == "," or mark == closer)
        at = after
    end
    if closer == "}" then return next(items) == nil and json.Object(items) or items, after end
    return json.Length(items) == count and items or json.Array(items, count), after
end

function read(text, at, depth)
    local mark, after = readMark(text, at)
    if mark == '"' then return readString(text, after) end
    if mark == "{" or mark == "[" then return readContainer(text, after, depth, mark == "{" and "}" or "]") end
    local word, stop = string.match(text, "^%s*([%w.+-]+)()", at)
    if word == "null" then return nil, stop end
    if word == "true" or word == "false" then return word == "true", stop end
    local number = assert(string.match(word, "^-?%d[%d.eE+-]*$") and tonumber(word))
    assert(math.abs(number) ~= math.huge)
    return number, stop
end

--- The table in a JSON text, or nil.
function json.Decode(text)
    local ok, value, after = pcall(read, text, 1, 0)
    if ok and istable(value) and readMark(text, after) == "" then return value end
end
