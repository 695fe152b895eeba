local core, kept = MCP.internal, MCP.kept

local function pretendToHaveFocus(pretend)
    if pretend and not kept.realHasFocus then
        kept.realHasFocus, system.HasFocus = system.HasFocus, function() return true end
    elseif not pretend and kept.realHasFocus then
        kept.realHasFocus, system.HasFocus = nil, kept.realHasFocus
    end
end

function core.cleanups.focus()
    if core.IsGuest() then pretendToHaveFocus(false) end
end

core.Implement("game_set", function(args)
    pretendToHaveFocus(args.background_render)
    return {
        applied = { "background_render" },
        background_render = kept.realHasFocus ~= nil,
        has_focus_reported = system.HasFocus(),
        real_has_focus = (kept.realHasFocus or system.HasFocus)(),
    }
end)
