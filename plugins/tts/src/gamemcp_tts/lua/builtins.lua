-- Precedes all of our own code. That runs among the mod's globals, and mods use names such as `type`, `next`, `select`,
-- `table`, `string` and `error` for values and functions of their own. So these are rebuilt from what mods leave alone,
-- without ever calling what may be the mod's.
local string_metatable = getmetatable("")
local string = string_metatable.__index
local has_pairs, iterator = pcall(pairs, {})
local next = has_pairs and iterator or next

local function next_item(list, index)
  if list[index + 1] ~= nil then return index + 1, list[index + 1] end
end

local function ipairs(list)
  return next_item, list, 0
end

local function type(value)
  if value == nil then return "nil" end
  if value == true or value == false then return "boolean" end
  if getmetatable(value) == string_metatable then return "string" end
  if tonumber(value) then return "number" end
  if pcall(next, value) then return "table" end
  local _, text = pcall(tostring, value)
  if text and string.sub(text, 1, 9) == "function:" then return "function" end
  local is_thread = text and (string.sub(text, 1, 7) == "thread:" or string.sub(text, 1, 10) == "coroutine:")
  return is_thread and "thread" or "userdata"
end

local function raise(message)
  assert(false, message)
end

local function join(texts, separator, first, last)
  first, last = first or 1, last or #texts
  if first >= last then return first == last and texts[first] or "" end
  local middle = (first + last - (first + last) % 2) / 2
  return join(texts, separator, first, middle) .. (separator or "") .. join(texts, separator, middle + 1, last)
end

-- Without the real one, nils at the end cannot be seen.
local function pack(...)
  local values, count = { ... }, 0
  for index in next, values do count = index > count and index or count end
  values.n = count
  return values
end

local function unpack(values, first, last)
  if first <= last then return values[first], unpack(values, first + 1, last) end
end

pcall(function()
  if table.concat({ "a", "b" }) == "ab" and table.pack(1).n == 1 then join, pack = table.concat, table.pack end
end)

-- `{ [JSON_TEXT] = text }` goes into an answer as it is. Escaping a whole table's JSON would stall the game.
local JSON_TEXT = {}
