-- Running Lua files as they are on disk now. A client's include() can serve an older copy, and says nothing of it.
local core = MCP.internal

local function folderOf(path)
    local inGamemode = string.find(path, "^[^/]+/gamemode/") or string.find(path, "^[^/]+/entities/[^/]+/")
    return inGamemode and not file.Exists("lua/" .. path, "GAME") and "gamemodes/" or "lua/"
end

local function supplied(path) return core.IsGuest() and core.suppliedSources and core.suppliedSources[path] or nil end

function core.HasSource(path) return supplied(path) ~= nil or file.Exists(path, "LUA") end

--- A file's text, and whether that is known to be current.
function core.ReadSource(path)
    if core.IsGuest() then return supplied(path) or file.Read(path, "LUA"), supplied(path) ~= nil end
    return CLIENT and file.Read(folderOf(path) .. path, "GAME") or file.Read(path, "LUA"), true
end

local lastAddon = ""

--- The name that the engine gives a file in errors.
local function chunkName(path)
    local name = folderOf(path) .. path
    if core.IsGuest() then return name end
    if file.Exists("addons/" .. lastAddon .. "/" .. name, "MOD") then return "addons/" .. lastAddon .. "/" .. name end
    for _, addon in ipairs(select(2, file.Find("addons/*", "MOD")) or {}) do
        if file.Exists("addons/" .. addon .. "/" .. name, "MOD") then
            lastAddon = addon
            return "addons/" .. addon .. "/" .. name
        end
    end
    return name
end

--- The file's function, or a message.
function core.CompileSource(path)
    local source = core.ReadSource(path)
    if not source then return "Cannot read '" .. path .. "'. Is it locked?" end
    -- Editors on Windows put a byte order mark first, and the engine replaces this word as it loads a file.
    source = string.gsub(source, "^\239\187\191", "")
    source = string.gsub(source, "DEFINE_" .. "BASECLASS", "local BaseClass = baseclass.Get")
    return CompileString(source, chunkName(path), false)
end

local function beside(path, name)
    local parts = {}
    for part in string.gmatch((string.match(path, "^.*/") or "") .. name, "[^/\\]+") do
        if part == ".." then
            if not table.remove(parts) then return name end
        elseif part ~= "." then
            parts[#parts + 1] = part
        end
    end
    return table.concat(parts, "/")
end

local function pack(...) return { count = select("#", ...), ... } end

--- Runs a file, and the files that it includes, from their current text. Like include(), it reports errors and goes
--- on. `run` collects the `files` that ran, those of them that may be `stale`, and whether any `failed`.
function core.RunSource(path, run)
    local running = {}

    --- A name is relative to the file that gives it, or else to lua/.
    local function resolve(name, caller)
        local source = caller and caller.source or ""
        local callers = string.match(source, "lua/(.+)") or string.match(source, "gamemodes/(.+)") or ""
        for _, found in ipairs({ beside(callers, name), beside(running[#running], name), name }) do
            if core.HasSource(found) then return found end
        end
    end

    local function runFile(found)
        local compiled, values = core.CompileSource(found), pack()
        run.files[#run.files + 1] = found
        if not select(2, core.ReadSource(found)) then run.stale[#run.stale + 1] = found end
        running[#running + 1] = found
        local ok = ProtectedCall(function()
            if not isfunction(compiled) then error(compiled, 0) end
            values = pack(compiled())
        end)
        running[#running], run.failed = nil, run.failed or not ok
        return unpack(values, 1, values.count)
    end

    local stopIncluding = MCPWatch.Detour(_G, "include", function(original, name)
        local found = isstring(name) and resolve(name, debug.getinfo(2, "S"))
        if found then return runFile(found) end
        run.failed = true
        return original(name)
    end)
    -- The engine would take names as relative to this file.
    local stopOffering = MCPWatch.Detour(_G, "AddCSLuaFile", function(original, name)
        return original(name == nil and running[#running] or resolve(tostring(name), debug.getinfo(2, "S")) or name)
    end)
    local values = pack(pcall(runFile, path))
    stopIncluding()
    stopOffering()
    if not values[1] then error(values[2], 0) end
    return unpack(values, 2, values.count)
end
