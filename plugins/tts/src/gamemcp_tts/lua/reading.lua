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
  local texts = { guid or "", name or "", description or "", notes or "", join(tags or {}, "\n") }
  return string.find(string.lower(join(texts, "\n")), string.lower(query), 1, true) ~= nil
end

local function page(items, args, view)
  local shown = {}
  for index = args.offset + 1, args.offset + args.limit do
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

local function snap_point_at(owner, point)
  return xyz(owner == Global and point.position or owner.positionToWorld(point.position))
end

local function with_ui_and_snap_points(fields, owner, args)
  local points = owner.getSnapPoints() or {}
  if #points > 0 then
    fields.snapPointsTotal = #points
    fields.snapPoints = page(points, args, function(point)
      local tags = #(point.tags or {}) > 0 and point.tags or nil
      local turns_to = point.rotation_snap and point.rotation.y or nil
      return { position = snap_point_at(owner, point), turnsTo = turns_to, tags = tags }
    end)
  end
  fields.uiTree = owner.UI.getXmlTable()
  fields.ui = args.ui and (owner.UI.getXml() or "") or nil
  return fields
end

function operations.inspect(args)
  if args.guid == "-1" then
    return with_ui_and_snap_points({ guid = "-1", name = "Global", scriptState = Global.script_state }, Global, args)
  end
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
  fields.buttons = buttons_of(object)
  local inputs = map(object.getInputs(), function(input)
    return { index = input.index, label = input.label, value = input.value, inputFunction = input.input_function }
  end)
  fields.inputs = #inputs > 0 and inputs or nil
  fields.otherStates = map(object.getStates(), function(state)
    return { id = state.id, guid = state.guid, name = state.name }
  end)
  if object.type == "Dice" then fields.value = object.getRotationValue() end
  if CONTAINERS[object.type] or ZONES[object.type] then
    local contents = object.getObjects()
    fields.contentsTotal = #contents
    fields.contents = page(contents, args, ZONES[object.type] and summary or entry_summary)
  end
  fields.data = args.data and { [JSON_TEXT] = object.getJSON(false) } or nil
  return with_ui_and_snap_points(fields, object, args)
end

function operations.identify(args)
  return brief(object_of(args.guid))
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

local function is_level(degrees)
  return (degrees + 10) % 180 < 20
end

function operations.outlines()
  local function marks(owner)
    return map(owner.getSnapPoints(), function(point) return snap_point_at(owner, point) end)
  end
  local function outline(object)
    local fields, rotation, box = summary(object), object.getRotation(), object.getBounds()
    fields.kind, fields.faceDown, fields.snapPoints = object.name, object.is_face_down, marks(object)
    if ZONES[object.type] then
      -- A zone has no collider, and so no bounds.
      fields.size, fields.yaw = xyz(object.getScale()), rotation.y
      fields.seat = object.type == "Hand" and object.getValue() or nil
    elseif is_level(rotation.x) and is_level(rotation.z) then
      fields.position, fields.size, fields.yaw = xyz(box.center), xyz(object.getBoundsNormalized().size), rotation.y
    else
      fields.position, fields.size, fields.yaw = xyz(box.center), xyz(box.size), 0
    end
    local tint = object.getColorTint()
    fields.tint = { tint.r, tint.g, tint.b }
    fields.buttons = map(object.getButtons(), function(button)
      -- A button's x runs against the object's own.
      local at = button.position
      return { label = button.label, position = xyz(object.positionToWorld({ x = -at.x, y = at.y, z = at.z })) }
    end)
    return fields
  end
  return { objects = map(all_objects(), outline), snapPoints = marks(Global) }
end
