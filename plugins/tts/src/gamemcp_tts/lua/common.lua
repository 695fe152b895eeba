-- Precedes each file of operations. An operation takes its arguments as one table.
local operations = {}
local ZONES = { Fog = true, FogOfWar = true, Hand = true, Layout = true, Randomize = true, Scripting = true }
local CONTAINERS = { Bag = true, Deck = true }

local function refuse(code, message)
  raise("<<" .. code .. ">>" .. message)
end

local function object_of(guid)
  return getObjectFromGUID(guid)
    or refuse("object_not_found", "No object on the table has the GUID '" .. guid .. "'.")
end

local function owner_of(guid)
  return guid == "-1" and Global or object_of(guid)
end

local function guid_of(owner)
  return (owner == nil or owner == Global) and "-1" or owner.guid
end

-- A mod may have made it an error to read a global that is not set.
local function global_named(name)
  return rawget(_G, name)
end

local function rounded(number)
  local shifted = number * 1000 + 0.5
  return (shifted - shifted % 1) / 1000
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

-- Some versions of the game leave hand zones out of getObjects.
local function all_objects()
  local seen = {}
  local objects = map(getObjects(), function(object)
    seen[object.guid] = true
    return object
  end)
  map(Hands.getHands(), function(hand)
    objects[#objects + 1] = not seen[hand.guid] and hand or nil
  end)
  return objects
end

local function buttons_of(object)
  return map(object.getButtons(), function(button)
    local fields = { index = button.index, label = button.label, clickFunction = button.click_function }
    fields.functionOwner = guid_of(button.function_owner)
    fields.tooltip = button.tooltip ~= "" and button.tooltip or nil
    fields.labelOnly = (button.width == 0 or button.height == 0) or nil
    return fields
  end)
end

-- What the object's script would save now. Its script_state is only as fresh as the game's last rewind point.
local function saved_state(object)
  for _, name in ipairs(has_script(object) and { "onSave", "onsave" } or {}) do
    local ok, state = pcall(function() return object.getVar(name) and object.call(name) end)
    if ok and type(state) == "string" then return state end
  end
end

-- Runs `work` once `is_ready` holds, or the time is up. The game first gets some frames to begin what it was told.
local function when(is_ready, answer_later, work, seconds)
  local function finish()
    local ok, problem = pcall(work)
    if not ok then answer_later({ raised = tostring(problem) }) end
  end
  local function is_over()
    local ok, ready = pcall(is_ready)
    return not ok or not not ready
  end
  Wait.frames(function() Wait.condition(finish, is_over, seconds or 10, finish) end, 5)
end

local function perform(name, args, answer_later)
  local result = operations[name](args, answer_later)
  if unreadable and type(result) == "table" and result[1] == nil and next(result) then
    result.unreadable = unreadable
  end
  return result
end
