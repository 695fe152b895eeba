-- Copying the whole table out, and putting it back.
local function set_tabs(tabs)
  local present = Notes.getNotebookTabs() or {}
  for position = #present, #tabs + 1, -1 do Notes.removeNotebookTab(present[position].index) end
  for position, tab in ipairs(tabs) do
    tab.index = present[position] and present[position].index
    if tab.index then Notes.editNotebookTab(tab) else Notes.addNotebookTab(tab) end
  end
end

local function get_turns()
  return { enable = Turns.enable, order = Turns.order, reverse = Turns.reverse_order, color = Turns.turn_color }
end

local function set_turns(turns)
  Turns.order, Turns.reverse_order, Turns.enable = turns.order or {}, turns.reverse, turns.enable
  if turns.enable and (turns.color or "") ~= "" then Turns.turn_color = turns.color end
end

-- What belongs to the table and not to an object: how to get each, and how to set it.
local FIXTURES = {
  snapPoints = { function() return Global.getSnapPoints() or {} end, function(all) Global.setSnapPoints(all) end },
  decals = { function() return Global.getDecals() or {} end, function(all) Global.setDecals(all) end },
  drawings = { function() return Global.getVectorLines() or {} end, function(all) Global.setVectorLines(all) end },
  notes = { function() return Notes.getNotes() end, function(notes) Notes.setNotes(notes) end },
  notebook = { function() return Notes.getNotebookTabs() or {} end, set_tabs },
  turns = { get_turns, set_turns },
}

-- Our code runs in Global, so its handlers are at hand. The lower-case names are the older ones.
local function handler(name)
  return global_named(name) or global_named(string.lower(name))
end

local function copy_of(object, asks_scripts)
  if object.isDestroyed() then return nil end
  return { state = asks_scripts and saved_state(object) or nil, data = { [JSON_TEXT] = object.getJSON(false) } }
end

function operations.copy_objects(args)
  local copies = {}
  for index, guid in ipairs(args.guids) do copies[index] = copy_of(object_of(guid), true) end
  return { objects = copies }
end

-- All in one call, so that nothing can move from a part that is still to be read into one that has been.
function operations.copy_table(args)
  local copy = { fixtures = {}, failed = {}, state = Global.script_state }
  if args.asks_scripts and handler("onSave") then
    local ok, state = pcall(handler("onSave"))
    if ok and type(state) == "string" then copy.state = state end
    if not ok then copy.failed[1] = "Global's latest state (onSave failed)" end
  end
  for name, fixture in next, FIXTURES do
    local ok, value = pcall(fixture[1])
    if ok then copy.fixtures[name] = value else copy.failed[#copy.failed + 1] = name end
  end
  copy.objects = map(all_objects(), function(object) return copy_of(object, args.asks_scripts) end)
  return copy
end

-- With `keep`, every other object goes first. All are spawned in one frame, so that their onLoad finds the others.
function operations.put_back(args, answer_later)
  map(args.keep and all_objects(), function(object)
    if not args.keep[object.guid] then object.destruct() end
  end)
  local spawned, failed = {}, {}
  local function finish()
    for name, value in next, args.fixtures or {} do
      if not (FIXTURES[name] and pcall(FIXTURES[name][2], value)) then failed[#failed + 1] = name end
    end
    local ok, problem = true, nil
    if args.state then
      Global.script_state = args.state
      if handler("onLoad") then ok, problem = pcall(handler("onLoad"), args.state) end
    end
    answer_later({ objects = map(spawned, summary), failed = failed, loadError = not ok and tostring(problem) or nil })
  end
  local function has_spawned()
    for _, object in ipairs(spawned) do
      if not object.isDestroyed() and object.spawning then return false end
    end
    return true
  end
  -- A GUID is free again only once its old holder has gone.
  when(function() return true end, answer_later, function()
    spawned = map(args.objects, function(json) return spawnObjectJSON({ json = json }) end)
    when(has_spawned, answer_later, finish, 90)
  end)
  return true
end
