-- What the user has allowed. The convars are read on every call: on the client they fire no change callbacks.
local core = MCP.internal

local enabled = CreateConVar("mcp_enable", "0", bit.bor(FCVAR_ARCHIVE, FCVAR_REPLICATED), "Let MCP hosts call tools.")

MCP:AddCapability({ id = "unsafe", description = "Let MCP hosts run any Lua and console commands." })
MCP:AddCapability({ id = "player_control", description = "Let MCP hosts move, aim and equip players." })
MCP:AddCapability({ id = "world_control", description = "Let MCP hosts change entities, bots and game settings." })

-- The server is told of it, so that it knows whom it may ask.
local optedIn = CLIENT and CreateClientConVar("mcp_client_enable", "0", false, true, "Let the server's MCP host in.")

--- Whether this is the client of a player who does not host the game. Their own switches then decide.
function core.IsGuest() return not MCPWatch.hosting end

function core.IsEnabled() return enabled:GetBool() and (MCPWatch.hosting or optedIn:GetBool()) end

local function ask(switch)
    if CLIENT and core.IsGuest() then
        local own = string.gsub(switch, "^mcp_", "mcp_client_")
        return string.format("%s to run '%s 1' in their own console.", LocalPlayer():Nick(), own)
    end
    return "the user to run '" .. switch .. " 1' in the game's console."
end

local function lacking(names, subject)
    for _, name in ipairs(names) do
        local capability = core.capabilities[name]
        local convar = core.IsGuest() and capability.guestConvar or capability.convar
        if not convar:GetBool() then
            return string.format("capability disabled: %s. %s needs it: ask %s", name, subject, ask(capability.name))
        end
    end
end

--- Why a call may not run now, or nil.
function core.Objection(tool, args)
    if not tool.ungated and not core.IsEnabled() then return "MCP bridge is disabled. Ask " .. ask("mcp_enable") end
    local objection = lacking(tool.requires or {}, tool.id)
    for argument, names in pairs(tool.arg_requires or {}) do
        if args[argument] ~= nil then objection = objection or lacking(names, "The argument '" .. argument .. "'") end
    end
    return objection
end

--- For needs that depend on an argument's value.
function core.Require(capability, subject)
    local objection = lacking({ capability }, subject)
    if objection then core.Unable("capability_disabled", "%s", objection) end
end

function core.RequireUnsafe(subject) core.Require("unsafe", subject) end

--- The switches are the user's alone to change.
function core.RefuseSwitches(command)
    local lowered = string.gsub(string.lower(command), "mcp_client_", "mcp_")
    if core.Contains(lowered, "mcp_allow_") or core.Contains(lowered, "mcp_enable") then
        core.Unable(
            "switch_protected",
            "Only the user may change mcp_enable and mcp_allow_*. Read them with host_status."
        )
    end
end
