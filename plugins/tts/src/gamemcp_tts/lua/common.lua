-- Precedes each file of operations. An operation takes its arguments as one table.
local operations = {}
local ZONES = { Fog = true, FogOfWar = true, Hand = true, Layout = true, Randomize = true, Scripting = true }
local CONTAINERS = { Bag = true, Deck = true }

local function refuse(code, message)
  error("<<" .. code .. ">>" .. message, 0)
end

local function object_of(guid)
  return getObjectFromGUID(guid)
    or refuse("object_not_found", "No object on the table has the GUID '" .. guid .. "'.")
end

local function rounded(number)
  return math.floor(number * 1000 + 0.5) / 1000
end

local function xyz(vector)
  return { x = rounded(vector.x), y = rounded(vector.y), z = rounded(vector.z) }
end

local function has_script(object)
  return (object.getLuaScript() or "") ~= ""
end

local function brief(object)
  return { guid = object.guid, name = object.getName(), type = object.type }
end

local function summary(object)
  local fields, quantity, tags = brief(object), object.getQuantity(), object.getTags()
  fields.position = xyz(object.getPosition())
  fields.quantity = quantity >= 0 and quantity or nil
  fields.tags = #tags > 0 and tags or nil
  fields.scripted = has_script(object) or nil
  fields.locked = object.getLock() or nil
  return fields
end

local unreadable

-- One object that raises when it is read, as one being destroyed does, must not cost the whole list.
local function map(objects, view)
  local views = {}
  for _, object in ipairs(objects or {}) do
    local ok, fields = pcall(view, object)
    if not ok then
      unreadable = unreadable or { count = 0, error = tostring(fields) }
      unreadable.count = unreadable.count + 1
    elseif fields then
      views[#views + 1] = fields
    end
  end
  return views
end

local function perform(name, args, answer_later)
  local result = operations[name](args, answer_later)
  if unreadable and type(result) == "table" and result[1] == nil and next(result) then
    result.unreadable = unreadable
  end
  return result
end
