-- Tells the server when workshop content has mounted, which a launch waits for. Only a client can know.
local core, kept = MCP.internal, MCP.kept

local nextLook = 0

local function isMounted()
    for _, addon in ipairs(engine.GetAddons()) do
        -- A subscription that Steam has not downloaded will not mount, however long we wait.
        if addon.downloaded and not addon.mounted and steamworks.ShouldMountAddon(addon.wsid) then return false end
    end
    return true
end

function core.onPulse.workshop(now)
    if kept.workshopMounted or not core.bridge.bootId or now < nextLook then return end
    nextLook = now + 1
    kept.workshopMounted = isMounted() and core.Send("workshop_mounted", {})
end
