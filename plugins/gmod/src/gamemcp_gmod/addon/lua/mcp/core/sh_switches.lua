-- What the user has allowed. The convars are read on every call: on the client they fire no change callbacks.
local core = MCP.internal

local enabled = CreateConVar("mcp_enable", "0", bit.bor(FCVAR_ARCHIVE, FCVAR_REPLICATED), "Let MCP hosts call tools.")

MCP:AddCapability({ id = "unsafe", description = "Let MCP hosts run any Lua and console commands." })
MCP:AddCapability({ id = "player_control", description = "Let MCP hosts move, aim and equip players." })
MCP:AddCapability({ id = "world_control", description = "Let MCP hosts change entities, bots and game settings." })

function core.IsEnabled() return enabled:GetBool() end

local function lacking(names, subject)
    for _, name in ipairs(names) do
        local capability = core.capabilities[name]
        if not capability.convar:GetBool() then
            return string.format(
                "capability disabled: %s. %s needs it: ask the user to run '%s 1' in the game's console.",
                name,
                subject,
                capability.name
            )
        end
    end
end

--- Why a call may not run now, or nil.
function core.Objection(tool, args)
    if not tool.ungated and not core.IsEnabled() then
        return "MCP bridge is disabled. Ask the user to run 'mcp_enable 1' in the game's console."
    end
    local objection = lacking(tool.requires or {}, tool.id)
    for argument, names in pairs(tool.arg_requires or {}) do
        if args[argument] ~= nil then objection = objection or lacking(names, "The argument '" .. argument .. "'") end
    end
    return objection
end

--- For needs that depend on an argument's value.
function core.RequireUnsafe(subject)
    local objection = lacking({ "unsafe" }, subject)
    if objection then core.Unable("capability_disabled", "%s", objection) end
end

--- The switches are the user's alone to change.
function core.RefuseSwitches(command)
    if core.Contains(command, "mcp_allow_") or core.Contains(command, "mcp_enable") then
        core.Unable(
            "switch_protected",
            "Only the user may change mcp_enable and mcp_allow_*. Read them with host_status."
        )
    end
end
