-- What the game adds to Lua's own libraries, and its files.
local standIn = ...
local host = standIn.host

function math.Clamp(value, low, high) return math.min(math.max(value, low), high) end
function math.NormalizeAngle(degrees) return (degrees + 180) % 360 - 180 end

function math.Round(value, decimals)
    local scale = 10 ^ (decimals or 0)
    return math.floor(value * scale + 0.5) / scale
end

function table.GetKeys(source)
    local keys = {}
    for key in pairs(source) do
        keys[#keys + 1] = key
    end
    return keys
end

function table.Count(source) return #table.GetKeys(source) end

-- It keeps metatables and cycles, and shares vectors and entities with the original.
function table.Copy(source, copies)
    copies = copies or {}
    copies[source] = setmetatable({}, getmetatable(source))
    for key, value in pairs(source) do
        copies[source][key] = istable(value) and (copies[value] or table.Copy(value, copies)) or value
    end
    return copies[source]
end

function table.Merge(target, source)
    for key, value in pairs(source) do
        target[key] = istable(value) and istable(target[key]) and table.Merge(target[key], value) or value
    end
    return target
end

function SortedPairs(source)
    local keys, index = table.GetKeys(source), 0
    table.sort(keys)
    return function()
        index = index + 1
        return keys[index], source[keys[index]]
    end
end

function string.Explode(separator, text)
    local pieces, at = {}, 1
    while true do
        local start, stop = string.find(text, separator, at, true)
        pieces[#pieces + 1] = string.sub(text, at, start and start - 1)
        if not start then return pieces end
        at = stop + 1
    end
end

utf8 = {}
function utf8.char(point)
    if point < 0x80 then return string.char(point) end
    local tail, room = "", 0x3F
    while point > room do
        tail, point, room = string.char(0x80 + point % 64) .. tail, math.floor(point / 64), math.floor(room / 2)
    end
    return string.char(0xFF - room * 2 - 1 + point) .. tail
end

file = {}
function file.Read(path, where) return host.read(path, where or "DATA") end
function file.Write(path, content) return host.write(path, content) end
function file.Delete(path) return host.delete(path) end
function file.CreateDir(path) host.make_folder(path) end
function file.Exists(path, where) return host.describe(path, where) ~= nil end
function file.IsDir(path, where) return host.describe(path, where) == true end
function file.Size(path, where) return select(2, host.describe(path, where)) or -1 end
function file.Time(path, where) return select(3, host.describe(path, where)) or 0 end

function file.Find(pattern, where, order)
    local files, folders = host.find(pattern, where, order or "nameasc")
    if not files then return nil end
    return files == "" and {} or string.Explode("/", files), folders == "" and {} or string.Explode("/", folders)
end

util = {}
function util.CRC(data) return host.crc(data) end
function util.Base64Decode(text) return host.from_base64(text) end
function util.Base64Encode(data, inline) return host.base64(data, inline == true) end

--- As the engine writes it: an empty table is [], 1 is 1.0, a vector is text, and entities are left out.
local function engineJson(value)
    if isvector(value) then return string.format('"[%g %g %g]"', value.x, value.y, value.z) end
    if isangle(value) then return string.format('"{%g %g %g}"', value.p, value.y, value.r) end
    if isnumber(value) then return string.format(value % 1 == 0 and "%.1f" or "%.14g", value) end
    if isbool(value) then return tostring(value) end
    if isstring(value) then
        return '"'
            .. string.gsub(value, '[%c"\\]', function(c) return string.format("\\u%04x", string.byte(c)) end)
            .. '"'
    end
    if not istable(value) then return nil end
    local parts, isList = {}, table.Count(value) == #value
    for key, item in (isList and ipairs or pairs)(value) do
        local text = engineJson(item)
        if text then parts[#parts + 1] = (isList and "" or engineJson(tostring(key)) .. ":") .. text end
    end
    return (isList and "[%s]" or "{%s}"):format(table.concat(parts, ","))
end

function util.TableToJSON(value) return engineJson(value) end
