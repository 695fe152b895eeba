-- Follows a line that defines `chunk`, and precedes one that calls `run`. It leaves nothing behind in the game.
-- Strings are UTF-16 in MoonSharp and its patterns see only a character's low byte, which is how the game's JSON
-- library corrupts text. The one pattern here replaces through a table, so a false match changes nothing.
local MAX_DEPTH, MAX_VALUES, MAX_OUTPUT = 64, 1000000, 10000

local escapes = { ['"'] = '\\"', ["\\"] = "\\\\" }
for code = 0, 31 do
  escapes[string.char(code)] = string.format("\\u%04x", code)
end

local function quote(text)
  return '"' .. (string.gsub(text, '[%c"\\]', escapes)) .. '"'
end

local function number_text(value)
  if value ~= value then return '"NaN"' end
  if value * 0 ~= 0 then return value > 0 and '"Infinity"' or '"-Infinity"' end
  return string.format("%.17g", value)
end

-- Reading what a handle lacks raises, and so does reading a destroyed object.
local function describe(handle)
  local ok, fields = pcall(function() return { guid = handle.guid, name = handle.getName(), type = handle.type } end)
  if ok then return fields end
  ok, fields = pcall(function() return { color = handle.color, steam_name = handle.steam_name } end)
  return ok and fields or "<destroyed object or other userdata>"
end

local function list_length(value)
  local count = 0
  for _ in next, value do count = count + 1 end
  for index = 1, count do
    if rawget(value, index) == nil then return nil end
  end
  return count
end

local function key_text(owner, key)
  if type(key) == "string" then return key end
  local text = tostring(key)
  if type(key) == "userdata" then
    local fields = describe(key)
    text = type(fields) == "table" and (fields.guid or fields.color) or text
  end
  return rawget(owner, text) == nil and text or "[" .. text .. "]"
end

local function encode(root)
  local parts, size, open, values = {}, 0, {}, 0
  local function put(text)
    size = size + 1
    parts[size] = text
  end
  local function write(value, depth)
    values = values + 1
    if values > MAX_VALUES then raise("the result holds more than 1,000,000 values: return less") end
    local kind = type(value)
    if kind == "userdata" then
      value = describe(value)
      kind = type(value)
    end
    if kind == "string" then
      put(quote(value))
    elseif kind == "number" then
      put(number_text(value))
    elseif kind == "nil" then
      put("null")
    elseif kind == "boolean" then
      put(value and "true" or "false")
    elseif kind ~= "table" then
      put('"<' .. kind .. '>"')
    elseif rawget(value, JSON_TEXT) then
      put(value[JSON_TEXT])
    elseif open[value] or depth > MAX_DEPTH then
      put(open[value] and '"<cycle>"' or '"<too deep>"')
    else
      open[value] = true
      local length = list_length(value)
      if length then
        put("[")
        for index = 1, length do
          if index > 1 then put(",") end
          write(rawget(value, index), depth + 1)
        end
        put("]")
      else
        local separator = "{"
        for key, item in next, value do
          put(separator .. quote(key_text(value, key)) .. ":")
          write(item, depth + 1)
          separator = ","
        end
        put("}")
      end
      open[value] = nil
    end
  end
  write(root, 1)
  return join(parts)
end

local function encode_all(...)
  local values, texts = pack(...), {}
  for index = 1, values.n do texts[index] = encode(values[index]) end
  return join(texts, ",")
end

-- An error of our own shows what the game calls this chunk, which tells its lines from those of the mod.
local function here()
  local _, problem = pcall(function() return {} + 1 end)
  return tostring(problem)
end

local function outcome(ok, ...)
  local problem = ...
  if ok then
    ok, problem = pcall(encode_all, ...)
    if ok then return '"values":[' .. problem .. "]" end
  end
  return '"error":' .. quote(tostring(problem)) .. ',"here":' .. quote(here())
end

-- Stands in for Wait, with every callback passed through `guard`.
local function guarded_wait(guard)
  local wait = {}
  for _, name in ipairs({ "time", "frames", "condition" }) do
    wait[name] = function(...)
      local arguments = pack(...)
      for index = 1, arguments.n do
        if type(arguments[index]) == "function" then arguments[index] = guard(arguments[index]) end
      end
      return Wait[name](unpack(arguments, 1, arguments.n))
    end
  end
  return setmetatable(wait, { __index = function(_, name) return Wait[name] end })
end

-- If the mod has taken the name `os`, time stands still, and a chunk's late errors go on coming as our signals.
local function now()
  local ok, seconds = pcall(function() return os.time() end)
  return ok and seconds or 0
end

-- Tables do not survive as return values, so the answer is one string: the token, then JSON.
local function run(token, target, guid, listen_seconds)
  local game_print, game_send = print, sendExternalMessage
  local prints, messages, running = {}, {}, true
  local listen_until = listen_seconds > 0 and now() + listen_seconds

  local function is_heard()
    return listen_until and now() <= listen_until
  end
  -- Tells late output of this chunk from the chatter of other scripts.
  local function still_active()
    if is_heard() then game_send({ gameMcp = token }) end
  end
  -- The game's own report of an error would not say whose chunk it is from.
  local function guard(callback)
    return function()
      if not is_heard() then return callback() end
      local ok, value = pcall(callback)
      if ok then return value end
      listen_until = nil
      game_send({ gameMcp = token, error = tostring(value), here = here(), guid = guid })
    end
  end
  local function own_print(...)
    local values, words = pack(...), {}
    for index = 1, values.n do words[index] = tostring(values[index]) end
    local line = join(words, "\t")
    game_print(line)
    if not running then
      still_active()
    elseif #prints < MAX_OUTPUT then
      prints[#prints + 1] = line
    end
  end
  local function own_send(data)
    local sent = game_send(data)
    if not running then
      still_active()
    elseif #messages < MAX_OUTPUT then
      messages[#messages + 1] = encode(data)
    end
    return sent
  end
  local function answer_later(value)
    game_send({ gameMcp = token, answer = encode(value) })
  end

  local wait = listen_until and guarded_wait(guard) or Wait
  -- The globals are swapped too, for the mod's own functions that the chunk calls.
  print, sendExternalMessage = own_print, own_send
  local result = outcome(pcall(chunk, own_print, own_send, target, wait, answer_later))
  running = false
  if print == own_print then print = game_print end
  if sendExternalMessage == own_send then sendExternalMessage = game_send end
  local output = '"prints":' .. encode(prints) .. ',"messages":[' .. join(messages, ",") .. "]"
  return token .. "{" .. result .. "," .. output .. "}"
end
