-- The globals of one script in the stand-in game. Real Lua 5.2 runs underneath, so what the game lacks is left out
-- here, and errors are reworded as MoonSharp words them.
local sandbox = {}

local function reworded(problem)
  return (tostring(problem):gsub("^([%w_]+):(%d+): ", "%1:(%2,0-9): ", 1))
end

local function finish(ok, ...)
  if ok then return true, ... end
  return false, reworded((...))
end

function sandbox.pcall(work, ...)
  return finish(pcall(work, ...))
end

-- A Python function, as the game would hand it out: raising blames the caller's line.
function sandbox.native(work)
  return function(...)
    local ok, result = pcall(work, ...)
    if not ok then error(tostring(result), 2) end
    return result
  end
end

local Vector = {}
Vector.__index = function(vector, key) return rawget(vector, ({ "x", "y", "z" })[key] or key) end

function sandbox.vector(x, y, z)
  return setmetatable({ x = x, y = y, z = z }, Vector)
end

local function copy(source, names)
  local chosen = {}
  for name in names:gmatch("%S+") do chosen[name] = source[name] end
  return chosen
end

function sandbox.environment(game_globals, lower)
  local env = copy(_G, [[assert collectgarbage error select type tonumber tostring xpcall setmetatable getmetatable
    rawset rawget rawequal rawlen next ipairs pairs bit32 coroutine math table]])
  env._G, env._VERSION, env.pcall, env.Vector = env, "MoonSharp 3.0.0.0", sandbox.pcall, sandbox.vector
  env.os = copy(os, "clock date difftime time")
  string.lower, string.dump = sandbox.native(lower), nil
  env.string = string
  for name, value in pairs(game_globals) do env[name] = value end
  return env
end

sandbox.variable = rawget

-- Gives how it ended (done, syntax or raised), and the first value or the error.
function sandbox.run(code, name, env)
  local chunk, problem = load(code, "=" .. name, "t", env)
  if not chunk then return "syntax", reworded(problem) end
  return sandbox.call(chunk)
end

function sandbox.call(work, ...)
  local ok, value = sandbox.pcall(work, ...)
  return ok and "done" or "raised", value
end

return sandbox
