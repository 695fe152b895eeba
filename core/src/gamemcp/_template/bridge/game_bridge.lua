-- The game's end of game-mcp's JSON-lines bridge, for Lua 5.1 to 5.4 and LuaJIT. Copy it into your game.
-- It needs LuaSocket, which LÖVE has, and any JSON library with `encode` and `decode`.
--
--     local GameBridge = require("game_bridge")
--     local bridge = GameBridge.new({
--         json = require("dkjson"),
--         methods = { state = function(params) return { score = score } end },
--     })
--     bridge:poll() -- Each frame. Methods run here.
--
-- It listens only when game-mcp launched the game, or when it is given a `port` and a `token`.

local socket = require("socket")

local MAX_CLIENTS = 16
local MAX_HELLO_BYTES = 4096
local MAX_BUFFERED_BYTES = 64 * 1024 * 1024

local GameBridge = {}
GameBridge.__index = GameBridge

-- `methods` has a function for each method. It gets the params as a table, and returns JSON data.
function GameBridge.new(options)
    local self = setmetatable({ methods = options.methods, json = options.json, clients = {} }, GameBridge)
    self.token = options.token or os.getenv("GAME_BRIDGE_TOKEN") or ""
    local port = options.port or tonumber(os.getenv("GAME_BRIDGE_PORT") or "")
    if port and self.token ~= "" then
        self.listener = assert(socket.bind("127.0.0.1", port))
        self.listener:settimeout(0)
    end
    return self
end

-- Call it in a method to refuse the call. The assistant reads the message.
function GameBridge.refuse(code, message)
    error({ code = code, message = message })
end

local function queue(client, line)
    client.queued[#client.queued + 1] = line .. "\n"
    client.backlog = client.backlog + #line + 1
end

-- Send an event, which the assistant sees with its next result. `data` may have more fields for it.
function GameBridge:emit(kind, text, data)
    local event = {}
    for key, value in pairs(data or {}) do
        event[key] = value
    end
    event.event, event.text = kind, text
    for _, client in ipairs(self.clients) do
        if client.trusted then
            queue(client, self.json.encode(event))
        end
    end
end

local function run(self, client, method, params)
    if method == "hello" then
        client.trusted = params.token == self.token
    end
    if not client.trusted then
        client.closing = true
        GameBridge.refuse("bad_token", "The token is wrong.")
    elseif method == "hello" then
        return { protocol = 1 }
    elseif not self.methods[method] then
        GameBridge.refuse("unknown_method", "The game has no method '" .. tostring(method) .. "'.")
    end
    return self.methods[method](params)
end

local function handle(self, client, line)
    local decoded, request = pcall(self.json.decode, line)
    if not decoded or type(request) ~= "table" or type(request.params or {}) ~= "table" then
        client.closing = true
    elseif request.method or not client.trusted then -- Else it is a cancellation, which comes too late here.
        local id = tonumber(request.id)
        local ran, answer = pcall(function()
            return self.json.encode({ id = id, result = run(self, client, request.method, request.params or {}) })
        end)
        if not ran then
            local refused = type(answer) == "table" and answer.code
            local problem = refused and answer or { code = "game_error", message = tostring(answer) }
            answer = self.json.encode({ id = id, error = problem })
        end
        queue(client, answer)
    end
end

local function read(self, client)
    local whole, problem, partial = client.connection:receive(1024 * 1024)
    local data, position = whole or partial or "", 1
    while not client.closing do
        local newline = data:find("\n", position, true)
        local part = data:sub(position, newline)
        if part ~= "" then
            client.parts[#client.parts + 1] = part
            client.received = client.received + #part
        end
        if client.received > (client.trusted and MAX_BUFFERED_BYTES or MAX_HELLO_BYTES) then
            client.closing = true
        elseif newline then
            local line = table.concat(client.parts)
            client.parts, client.received, position = {}, 0, newline + 1
            if line:find("%S") then
                handle(self, client, line)
            end
        else
            break
        end
    end
    client.closing = client.closing or (problem and problem ~= "timeout")
end

local function write(client)
    if client.sent == #client.sending then
        client.sending, client.sent, client.queued = table.concat(client.queued), 0, {}
    end
    local last, problem, partial = client.connection:send(client.sending, client.sent + 1)
    local sent = last or partial or client.sent
    client.backlog, client.sent = client.backlog - (sent - client.sent), sent
    client.closing = client.closing or (problem and problem ~= "timeout") or client.backlog > MAX_BUFFERED_BYTES
end

local function accept(self)
    local connection = self.listener:accept()
    if not connection then
        return
    end
    connection:settimeout(0)
    connection:setoption("tcp-nodelay", true)
    local client = { connection = connection, parts = {}, received = 0 }
    client.queued, client.backlog, client.sending, client.sent = {}, 0, "", 0
    table.insert(self.clients, client)
    for index, oldest in ipairs(self.clients) do
        if #self.clients > MAX_CLIENTS and not oldest.trusted then
            table.remove(self.clients, index).connection:close()
        end
    end
end

-- Answer what has come, waiting up to `seconds` for something to.
function GameBridge:poll(seconds)
    if not self.listener then
        return socket.sleep(seconds or 0)
    end
    local reading, writing = { self.listener }, {}
    for _, client in ipairs(self.clients) do
        reading[#reading + 1] = client.connection
        writing[#writing + 1] = client.backlog > 0 and client.connection or nil
    end
    socket.select(reading, writing, seconds or 0)
    accept(self)
    for index = #self.clients, 1, -1 do
        local client = self.clients[index]
        read(self, client)
        if client.backlog > 0 then
            write(client)
        end
        if client.closing then
            table.remove(self.clients, index).connection:close()
        end
    end
end

return GameBridge
