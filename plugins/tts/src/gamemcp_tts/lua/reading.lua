-- Operations that change nothing.
local function same(left, right)
  return string.lower(left) == string.lower(right)
end

local function has_tag(tags, wanted)
  for _, tag in ipairs(tags or {}) do
    if same(tag, wanted) then return true end
  end
  return false
end

local function mentions(query, guid, name, description, notes, tags)
  local texts = { guid or "", name or "", description or "", notes or "", table.concat(tags or {}, "\n") }
  return string.find(string.lower(table.concat(texts, "\n")), string.lower(query), 1, true) ~= nil
end

local function page(items, args, view)
  local shown = {}
  for index = args.offset + 1, math.min(#items, args.offset + args.limit) do
    shown[#shown + 1] = items[index]
  end
  return map(shown, view)
end

local function entry_summary(entry)
  return { index = entry.index, guid = entry.guid, name = entry.name, scripted = (entry.lua_script or "") ~= "" or nil }
end

function operations.list(args)
  local found = map(getObjects(), function(object)
    return (not args.type or same(object.type, args.type) or same(object.name, args.type))
      and (not args.tag or has_tag(object.getTags(), args.tag))
      and (args.scripted == nil or has_script(object) == args.scripted)
      and object
  end)
  return { total = #found, objects = page(found, args, summary) }
end

function operations.find(args)
  local found = {}
  map(getObjects(), function(object)
    local name = object.getName() .. "\n" .. object.type
    if mentions(args.query, object.guid, name, object.getDescription(), object.getGMNotes(), object.getTags()) then
      found[#found + 1] = { object = object }
    end
    for _, entry in ipairs(CONTAINERS[object.type] and object.getObjects() or {}) do
      if mentions(args.query, entry.guid, entry.name, entry.description, entry.gm_notes, entry.tags) then
        found[#found + 1] = { object = object, entry = entry }
      end
    end
  end)
  local function view(match)
    if not match.entry then return summary(match.object) end
    local fields = entry_summary(match.entry)
    fields.inside = brief(match.object)
    return fields
  end
  return { total = #found, objects = page(found, args, view) }
end

function operations.inspect(args)
  local object = object_of(args.guid)
  local fields = summary(object)
  fields.kind = object.name
  fields.description = object.getDescription()
  fields.gmNotes = object.getGMNotes()
  fields.memo = object.memo
  fields.rotation = xyz(object.getRotation())
  fields.scale = xyz(object.getScale())
  fields.faceDown = object.is_face_down
  fields.resting = object.resting
  fields.heldBy = object.held_by_color
  fields.scriptState = object.script_state
  fields.zones = map(object.getZones(), brief)
  fields.buttons = map(object.getButtons(), function(button)
    return { index = button.index, label = button.label, clickFunction = button.click_function }
  end)
  fields.otherStates = map(object.getStates(), function(state)
    return { id = state.id, guid = state.guid, name = state.name }
  end)
  if object.type == "Dice" then fields.value = object.getRotationValue() end
  if CONTAINERS[object.type] or ZONES[object.type] then
    local contents = object.getObjects()
    fields.contentsTotal = #contents
    fields.contents = page(contents, args, ZONES[object.type] and summary or entry_summary)
  end
  fields.data = args.data and object.getJSON() or nil
  return fields
end

function operations.players(args)
  local function view(player)
    if args.color and player.color ~= args.color then return nil end
    local hands = {}
    for index = 1, player.color == "Grey" and 0 or player.getHandCount() do
      hands[index] = map(player.getHandObjects(index), brief)
    end
    return {
      color = player.color,
      name = player.steam_name,
      seated = player.seated,
      host = player.host,
      admin = player.admin,
      team = player.team,
      hands = hands,
    }
  end
  -- A seat has a hand even while nobody sits in it.
  local players = args.color and args.color ~= "Grey" and { Player[args.color] } or Player.getPlayers()
  return {
    players = map(players, view),
    seats = Player.getAvailableColors(),
    turn = Turns.enable and Turns.turn_color or nil,
  }
end

function operations.zones(args)
  local zones, seen = {}, {}
  local function collect(object)
    if ZONES[object.type] and not seen[object.guid] and (not args.type or object.type == args.type) then
      seen[object.guid] = true
      zones[#zones + 1] = object
    end
  end
  map(getObjects(), collect)
  map(Hands.getHands(), collect)
  local function view(zone)
    local fields = summary(zone)
    local ok, occupants = pcall(function() return zone.getObjects() end)
    fields.size = xyz(zone.getScale())
    fields.occupants = ok and map(occupants, function(object) return object.guid end) or nil
    fields.color = zone.type == "Hand" and zone.getValue() or nil
    return fields
  end
  return { total = #zones, zones = page(zones, args, view) }
end
