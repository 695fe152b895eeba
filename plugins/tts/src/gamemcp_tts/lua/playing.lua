-- What a player does. Each checks what it can, acts, and answers once the table shows the outcome.
local function is_still(object)
  if object.isDestroyed() then return true end
  return not (object.spawning or object.isSmoothMoving()) and (object.resting or object.getLock())
end

local function movable(guid)
  local object = object_of(guid)
  if object.getLock() then refuse("object_locked", "The object is locked, so a player could not move it either.") end
  return object
end

local function when_still(object, answer_later, describe)
  when(function() return is_still(object) end, answer_later, function()
    local fields = object.isDestroyed() and { note = "It has left the table, or joined a deck or stack." } or describe()
    if not is_still(object) then fields.note = "It is still moving." end
    answer_later(fields)
  end)
  return true
end

local function host_color()
  for _, player in ipairs(Player.getPlayers()) do
    if player.host then return player.color end
  end
  return "White"
end

local function player_of(color)
  for _, player in ipairs(Player.getPlayers()) do
    if player.color == color then return player end
  end
end

local function index_in(container, item)
  if not CONTAINERS[container.type] then refuse("invalid_argument", "Only a bag or a deck has items to choose.") end
  for _, entry in ipairs(container.getObjects()) do
    if entry.guid == item or string.lower(entry.name or "") == string.lower(item) then return entry.index end
  end
  refuse("item_not_found", "It holds nothing with the GUID or name '" .. item .. "'. tts_inspect_object lists it.")
end

function operations.take(args, answer_later)
  local container = object_of(args.guid)
  local quantity, from = container.getQuantity(), brief(container)
  local is_infinite = container.type == "Infinite"
  if quantity < 0 and not is_infinite then
    refuse("not_a_container", "Only a bag, a deck or a stack can be taken from, and this is a " .. from.type .. ".")
  end
  if not is_infinite and quantity <= (args.index or 0) then refuse("not_enough", "It holds " .. quantity .. ".") end
  local index = args.item and index_in(container, args.item) or args.index
  local taken = container.takeObject({ index = index, position = args.position, flip = args.flip, smooth = false })
  if not taken then refuse("not_enough", "The game took nothing out of it.") end
  return when_still(taken, answer_later, function()
    local left = not is_infinite and (container.isDestroyed() and 0 or container.getQuantity()) or nil
    return { taken = summary(taken), faceDown = taken.is_face_down, from = from, left = left }
  end)
end

function operations.put(args, answer_later)
  local object, container = movable(args.guid), object_of(args.into)
  local put = brief(object)
  local holder = container.putObject(object)
  when(function() return not holder or object.isDestroyed() end, answer_later, function()
    if not (holder and object.isDestroyed()) then
      refuse("not_accepted", "The object is still on the table: the other does not take it, or a script refused.")
    end
    answer_later({ put = put, into = summary(holder) })
  end)
  return true
end

function operations.flip(args, answer_later)
  local object = movable(args.guid)
  object.flip()
  return when_still(object, answer_later, function()
    return { object = summary(object), faceDown = object.is_face_down }
  end)
end

function operations.roll(args, answer_later)
  local object = movable(args.guid)
  if #(object.getRotationValues() or {}) == 0 then
    refuse("not_a_die", "Only what has values on its faces can be rolled. For a deck or a bag, use tts_shuffle.")
  end
  -- As the R key does, so that the mod's onObjectRandomize is told who rolled.
  object.randomize(args.color or host_color())
  return when_still(object, answer_later, function()
    return { object = summary(object), value = object.getRotationValue() }
  end)
end

function operations.state(args, answer_later)
  local object = object_of(args.guid)
  local ids = map(object.getStates(), function(state) return string.format("%d", state.id) end)
  if object.getStateId() ~= args.state then
    if not string.find(" " .. join(ids, " ") .. " ", string.format(" %d ", args.state), 1, true) then
      refuse("state_not_found", #ids == 0 and "It has no states." or "Its others are " .. join(ids, ", ") .. ".")
    end
    object = object.setState(args.state)
  end
  return when_still(object, answer_later, function()
    return { object = summary(object), state = object.getStateId() }
  end)
end

function operations.seat(args, answer_later)
  local from = args.color or host_color()
  local player = player_of(from) or refuse("no_players", "Nobody sits at " .. from .. ". See tts_list_players.")
  if from ~= args.to then
    if args.to ~= "Grey" and player_of(args.to) then refuse("seat_taken", "Somebody sits at " .. args.to .. ".") end
    player.changeColor(args.to)
  end
  local function has_moved()
    return player_of(args.to) ~= nil and (from == args.to or player_of(from) == nil or from == "Grey")
  end
  when(has_moved, answer_later, function()
    if not has_moved() then refuse("not_accepted", "The player did not move. Does the table have that seat?") end
    answer_later({ seat = args.to, was = from })
  end, 2)
  return true
end

function operations.turn(args, answer_later)
  local were_on = Turns.enable
  local was = were_on and Turns.turn_color or nil
  if args.to then
    Turns.enable = true
    Turns.turn_color = args.to
  elseif were_on then
    Turns.endTurn()
  else
    refuse("turns_off", "This game does not use turns now. Give `to`, the color whose turn it is, to switch them on.")
  end
  when(function() return true end, answer_later, function()
    answer_later({ turn = Turns.turn_color, was = was, switchedOn = not were_on or nil })
  end)
  return true
end

-- What can be pressed on an object or on the screen, and who would press it.
function operations.controls(args)
  local owner = owner_of(args.guid)
  local buttons = args.guid ~= "-1" and buttons_of(owner) or {}
  return { buttons = buttons, uiTree = owner.UI.getXmlTable(), host = host_color() }
end

function operations.attributes(args)
  return owner_of(args.guid).UI.getAttributes(args.id)
end
