-- Tools and capabilities, and the manifest that tells hosts about them.
local core = MCP.internal
local json = core.json

local LIST_KEYWORDS = { required = true, enum = true, examples = true, default = true }
local SCHEMA_LIMITS = { max_depth = 64 }

core.functions = core.functions or {}
core.capabilities = core.capabilities or {}

local function checkId(id, kind)
    if not (isstring(id) and string.find(id, "^[a-z0-9_]+$")) then
        error(string.format("MCP: the %s id '%s' may have only a-z, 0-9 and _", kind, tostring(id)), 3)
    end
end

local function checkCapabilities(id, names)
    for _, name in ipairs(names) do
        if not core.capabilities[name] then
            error(
                string.format("MCP: %s requires '%s'; declare it with MCP:AddCapability first", id, tostring(name)),
                3
            )
        end
    end
end

--- Lua has one empty table for both kinds. In a schema it is an object, except under a few keywords.
local function markObjects(node, isList, holdsNames)
    if not istable(node) then return end
    if next(node) == nil and not isList and json.Length(node) then json.Object(node) end
    for key, child in pairs(node) do
        local keyword = not holdsNames and key
        local objectDefault = keyword == "default" and node.type == "object"
        markObjects(child, LIST_KEYWORDS[keyword] and not objectDefault, keyword == "properties")
    end
end

local function noteChange() core.manifestDue = SysTime() + 0.1 end

--- Declares a switch, `mcp_allow_<id>`, that tools can require. Declare it in both realms: it is replicated.
function MCP.AddCapability(_, spec)
    checkId(spec.id, "capability")
    local name, description = "mcp_allow_" .. spec.id, spec.description or ""
    local convar =
        CreateConVar(name, spec.default and "1" or "0", bit.bor(FCVAR_ARCHIVE, FCVAR_REPLICATED), description)
    core.capabilities[spec.id] =
        { description = description, default = spec.default == true, name = name, convar = convar }
    if CLIENT then
        -- For when this player is a guest. Never saved: consent is for one sitting, not for every server to come.
        core.capabilities[spec.id].guestConvar =
            CreateClientConVar("mcp_client_allow_" .. spec.id, "0", false, false, description)
    end
    noteChange()
end

--- Registers a tool in this realm, replacing any with the same id.
function MCP.AddFunction(_, spec)
    checkId(spec.id, "function")
    if core.controls and core.controls[spec.id] then error("MCP: the id " .. spec.id .. " is reserved", 2) end
    if not isfunction(spec.handler) then error("MCP: " .. spec.id .. " needs a handler", 2) end
    checkCapabilities(spec.id, spec.requires or {})
    for _, names in pairs(spec.arg_requires or {}) do
        checkCapabilities(spec.id, names)
    end
    local schema = MCP.util.Serialize(spec.schema or { type = "object" }, SCHEMA_LIMITS)
    if spec.asyncable then
        json.Object(schema)
        schema.properties = json.Object(schema.properties)
        schema.properties.async = schema.properties.async
            or { type = "boolean", description = "If it has to wait, return a job_id at once." }
    end
    markObjects(schema)
    core.functions[spec.id] = {
        id = spec.id,
        description = spec.description or "",
        schema = schema,
        requires = spec.requires or {},
        arg_requires = spec.arg_requires or {},
        timeout = tonumber(spec.timeout),
        asyncable = spec.asyncable,
        read_only = spec.read_only,
        handler = spec.handler,
    }
    noteChange()
end

local definitions = json.Decode(include("mcp/definitions.lua"))[MCP.util.RealmName()]

local function completed(result, deferred)
    if result ~= deferred then
        result.ok, result.realm = result.ok ~= false, MCP.util.RealmName()
    end
    return result
end

--- Registers a built-in tool. All but its handler comes from the definition that the host has too.
--- Its results are successes unless they say otherwise.
function core.Implement(id, handler)
    local spec = assert(definitions[id], id)
    spec.id = id
    spec.handler = function(args, ctx)
        local respond = ctx.respond
        ctx.respond = function(result) respond(completed(result)) end
        return completed(handler(args, ctx), ctx.deferred)
    end
    MCP:AddFunction(spec)
end

function core.Manifest()
    local realm, functions, capabilities = MCP.util.RealmName(), {}, {}
    for id, tool in SortedPairs(core.functions) do
        functions[#functions + 1] = {
            id = id,
            description = tool.description,
            schema = tool.schema,
            requires = tool.requires,
            realm = realm,
            timeout = tool.timeout,
            read_only = tool.read_only,
        }
    end
    for id, capability in SortedPairs(core.capabilities) do
        capabilities[#capabilities + 1] = {
            id = id,
            description = capability.description,
            default = capability.default,
            convar = capability.name,
            current = capability.convar:GetBool(),
        }
    end
    return { realm = realm, generation = MCP.kept.generation, functions = functions, capabilities = capabilities }
end
