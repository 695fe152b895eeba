-- Clicking and typing in a panel, through the methods that the engine calls for real input. That needs neither the
-- window's focus nor the user's mouse.
local core = MCP.internal

local BUTTONS = { left = MOUSE_LEFT, double = MOUSE_LEFT, right = MOUSE_RIGHT, middle = MOUSE_MIDDLE }
local MAX_LISTED = 10

local function call(panel, method, ...)
    if IsValid(panel) and isfunction(panel[method]) then return panel[method](panel, ...) end
end

local function chosenPanel(args)
    if core.ExactlyOne(args, "id", "name") == "id" then
        return core.PanelById(args.id) or core.Refuse("No panel has the id %d now. Call gmod_panels_cl.", args.id)
    end
    local found, choices = core.VisiblePanelsNamed(args.name), {}
    if #found == 1 then return found[1] end
    if #found == 0 then core.Refuse("No visible panel matches '%s'. Call gmod_panels_cl.", args.name) end
    for index = 1, math.min(#found, MAX_LISTED) do
        local row = core.DescribePanel(found[index])
        choices[index] = string.format("%d (%s '%s')", row.id, tostring(row.class), row.text or "")
    end
    core.Refuse("%d panels match. Pass one's id: %s.", #found, table.concat(choices, ", "))
end

--- A player could not reach a panel that is hidden or disabled, or inside one that is.
local function refuseUnreachable(panel)
    while IsValid(panel) do
        if not panel:IsVisible() then core.Unable("panel_hidden", "That panel is not visible.") end
        if not panel:IsEnabled() then core.Unable("panel_disabled", "That panel is disabled.") end
        -- Derma binds a control to a console variable by this field.
        if isstring(panel.m_strConVar) then core.RefuseSwitches(panel.m_strConVar) end
        panel = panel:GetParent()
    end
end

--- A click on a label or an icon goes to the nearest panel around it that takes the mouse.
local function clickTarget(panel)
    while IsValid(panel) and not panel:IsMouseInputEnabled() do
        panel = panel:GetParent()
    end
    if not (IsValid(panel) and (isfunction(panel.OnMousePressed) or isfunction(panel.OnMouseReleased))) then
        core.Unable("panel_inert", "That panel does nothing when clicked.")
    end
    return panel
end

local function click(panel, button)
    local wasHovered = panel.Hovered
    -- Derma counts a release only under the cursor, and two quick presses as a double click.
    panel.Hovered, panel.LastClickTime = true, nil
    for _ = 1, button == "double" and 2 or 1 do
        call(panel, "OnMousePressed", BUTTONS[button])
        call(panel, "OnMouseReleased", BUTTONS[button])
    end
    if IsValid(panel) then panel.Hovered = wasHovered end
end

--- Gives the characters that the entry refused.
local function typeInto(panel, text, enter)
    local typed, refused = {}, {}
    call(panel, "OnGetFocus")
    if text then
        for character in string.gmatch(text, "[^\128-\191][\128-\191]*") do
            -- True from AllowInput means that it is not allowed.
            table.insert(call(panel, "AllowInput", character) == true and refused or typed, character)
        end
        panel:SetText(table.concat(typed))
        call(panel, "OnTextChanged")
    end
    if enter then call(panel, "OnKeyCodeTyped", KEY_ENTER) end
    call(panel, "OnLoseFocus")
    return refused[1] and table.concat(refused)
end

core.Implement("gmod_panel_input", function(args, ctx)
    local panel, types = chosenPanel(args), args.text ~= nil or args.enter
    if types and args.button then core.Refuse("Pass button to click, or text and enter to type.") end
    refuseUnreachable(panel)
    if not types then
        panel = clickTarget(panel)
    elseif panel:GetClassName() ~= "TextEntry" or not panel:IsMouseInputEnabled() then
        core.Unable("panel_inert", "That panel is not a text entry that can be edited.")
    end
    core.RefuseSwitches(args.text or "")
    local before, refused = core.DescribePanel(panel), nil
    local outcome = core.RunLua(function()
        if not types then return click(panel, args.button or "left") end
        refused = typeInto(panel, args.text, args.enter)
    end)
    if not outcome.ok then return outcome end
    -- Panels are removed, and laid out, on a later frame.
    return core.Await(ctx, { seconds = 0.1 }, function()
        local result = { action = types and "type" or "click", refused_characters = refused }
        result.panel, result.closed = IsValid(panel) and core.DescribePanel(panel) or before, not IsValid(panel)
        return result
    end)
end)
