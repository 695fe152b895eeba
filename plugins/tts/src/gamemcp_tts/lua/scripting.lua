-- What running code on an object and changing scripts need from the table.
function operations.has_script(args)
  return has_script(object_of(args.guid))
end

function operations.census()
  return map(getObjects(), brief)
end

-- As the game lists script states, with Global first.
function operations.read_all()
  local states = { { guid = "-1", name = "Global", script = Global.getLuaScript(), ui = Global.UI.getXml() } }
  map(getObjects(), function(object)
    local ui = (object.UI.getXml() or "") ~= "" and object.getData().XmlUI or ""
    if ui ~= "" or has_script(object) then
      local name = object.getName() ~= "" and object.getName() or object.name
      states[#states + 1] = { guid = object.guid, name = name, script = object.getLuaScript(), ui = ui }
    end
  end)
  return states
end

function operations.change_in_place(args, answer_later)
  local objects = {}
  for index, change in ipairs(args.changes) do objects[index] = owner_of(change.guid) end
  for index, change in ipairs(args.changes) do
    if change.lua then
      objects[index].script_state = saved_state(objects[index]) or objects[index].script_state
      objects[index].setLuaScript(change.lua)
      objects[index] = objects[index].reload()
    end
  end
  local function is_idle()
    for index, change in ipairs(args.changes) do
      if (change.lua and objects[index].spawning) or objects[index].UI.loading then return false end
    end
    return true
  end
  local function report()
    local found = {}
    for index, change in ipairs(args.changes) do
      local object = objects[index]
      found[index] = { guid = guid_of(object), lua = change.lua and object.getLuaScript() }
      found[index].xml = change.xml and (object.UI.getXml() or "")
    end
    answer_later(found)
  end
  when(is_idle, answer_later, function()
    for index, change in ipairs(args.changes) do
      if change.xml then objects[index].UI.setXml(change.xml) end
    end
    when(is_idle, answer_later, report)
  end)
  return true
end
