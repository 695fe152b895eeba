-- Loads the game-mcp addon. Running this file again reloads it.

local CORE = {
    "sh_json",
    "sh_values",
    "sh_arguments",
    "sh_capture",
    "sh_clock",
    "sh_registry",
    "sh_switches",
    "sh_presence",
    "sh_jobs",
    "sh_dispatch",
    "sh_messages",
    "sh_bridge",
    "sh_session",
    "sv_levels",
    "cl_levels",
    "sh_awake",
    "sh_players",
    "sh_transfers",
    "sv_relay",
    "cl_relay",
    "sh_entities",
    "sv_harmless",
    "sh_sources",
    "sh_file_kinds",
    "sh_recorder",
    "sh_takes",
}
local TOOL_FOLDERS = { "mcp/builtin/", "mcp/libraries/libraries/", "mcp/libraries/", "mcp/functions/" }

local function loadFile(folder, name)
    local prefix = string.sub(name, 1, 3)
    local onServer, onClient = prefix == "sh_" or prefix == "sv_", prefix == "sh_" or prefix == "cl_"
    if SERVER and onClient then AddCSLuaFile(folder .. name) end
    if (SERVER and onServer) or (CLIENT and onClient) then include(folder .. name) end
end

include("autorun/000_mcp_watch.lua")

MCP = MCP or {}
if MCP.internal and MCP.internal.Stop then MCP.internal.Stop("The addon was reloaded.") end

-- `internal` starts afresh on each reload, and `kept` lasts until the map changes. Neither is for other addons.
MCP.internal = { cleanups = {} }
MCP.kept = MCP.kept or { generation = 0 }
MCP.kept.generation = MCP.kept.generation + 1
MCP.util, MCP.player, MCP.trace = MCP.util or {}, MCP.player or {}, MCP.trace or {}

if SERVER then AddCSLuaFile("mcp/definitions.lua") end
for _, name in ipairs(CORE) do
    loadFile("mcp/core/", name .. ".lua")
end
for _, folder in ipairs(TOOL_FOLDERS) do
    for _, name in ipairs(file.Find(folder .. "*.lua", "LUA", "nameasc") or {}) do
        loadFile(folder, name)
    end
end
MCP.internal.Start()
