-- Operations that change the table. Each checks all that it can before it touches anything.
function operations.spawn(args, answer_later)
  local parameters = { position = args.position, rotation = args.rotation, scale = args.scale }
  -- A GUID is final only once the object has finished spawning.
  parameters.callback_function = function(object) answer_later(summary(object)) end
  parameters.json, parameters.type = args.json, args.type
  local object = (args.json and spawnObjectJSON or spawnObject)(parameters)
  if not object then
    refuse("unknown_object_type", "The game spawned nothing. Types are names such as BlockSquare, Die_6, Deck or Bag.")
  end
  if args.name then object.setName(args.name) end
  if args.description then object.setDescription(args.description) end
  if args.locked ~= nil then object.setLock(args.locked) end
  return brief(object)
end

function operations.move(args)
  local object = object_of(args.guid)
  local before = { position = xyz(object.getPosition()), rotation = xyz(object.getRotation()) }
  if args.position then object.setPosition(args.position) end
  if args.rotation then object.setRotation(args.rotation) end
  local fields = summary(object)
  fields.rotation = xyz(object.getRotation())
  fields.before = before
  return fields
end

function operations.destroy(args)
  local object = object_of(args.guid)
  local fields = summary(object)
  object.destruct()
  return { destroyed = fields }
end

local function has_hand(color)
  local ok, count = pcall(function() return Player[color].getHandCount() end)
  return ok and count > 0
end

function operations.deal(args)
  local object = object_of(args.guid)
  local colors = args.color and { args.color } or map(getSeatedPlayers(), function(color)
    return has_hand(color) and color
  end)
  if #colors == 0 then refuse("no_players", "Nobody with a hand is seated. Give the color of a seat.") end
  if not has_hand(colors[1]) then
    refuse("no_hand", colors[1] .. " has no hand zone on this table. tts_list_players shows the seats.")
  end
  local quantity = object.getQuantity()
  local held = object.type == "Infinite" and 1 / 0 or quantity < 0 and 1 or quantity
  if held < args.count * #colors then
    refuse("not_enough", "That takes " .. args.count * #colors .. " and the object holds " .. held .. ". Deal fewer.")
  end
  local source = brief(object)
  for _, color in ipairs(colors) do
    -- A deck that is down to one card is replaced by that card.
    local ok, remainder = pcall(function() return object.remainder end)
    object = ok and remainder or object
    object.deal(args.count, color)
  end
  local left = source.type ~= "Infinite" and held - args.count * #colors or nil
  return { from = source, count = args.count, to = colors, left = left }
end

function operations.shuffle(args)
  local object = object_of(args.guid)
  if not CONTAINERS[object.type] then
    refuse("not_a_container", "Only a deck or a bag can be shuffled, and this is a " .. object.type .. ".")
  end
  object.shuffle()
  return { shuffled = summary(object) }
end
