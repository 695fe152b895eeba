-- VGUI panels, and what Derma's buttons and text entries do with input.
local standIn = ...
if SERVER then return end

local panel, newPanel, panelState, panelMeta = standIn.class("Panel")
panelMeta.__index = function(self, key) return panel[key] or panelState[self].fields[key] end
panelMeta.__newindex = function(self, key, value) panelState[self].fields[key] = value end
standIn.accessors(
    panel,
    function(self) return panelState[self] end,
    {
        GetClassName = "base",
        GetName = "name",
        GetText = "text",
        GetParent = "parent",
        IsVisible = "visible",
        IsEnabled = "enabled",
        IsMouseInputEnabled = "mouse",
    },
    { SetText = "text", SetVisible = "visible", SetEnabled = "enabled", SetMouseInputEnabled = "mouse" }
)
function panel:IsValid() return not panelState[self].removed end
function panel:Remove() panelState[self].removed = true end
function panel:SetPos(x, y)
    panelState[self].x, panelState[self].y = x, y
end
function panel:SetSize(width, height) panelState[self].size = { width, height } end
function panel:GetSize() return unpack(panelState[self].size) end
function panel:GetChildren() return panelState[self].children end

function panel:LocalToScreen(x, y)
    local state = panelState[self]
    if state.parent then return state.parent:LocalToScreen(x + state.x, y + state.y) end
    return x, y
end

local controls = { DButton = {}, DTextEntry = {} }

function controls.DButton:OnMousePressed(code)
    if code == MOUSE_LEFT and self.LastClickTime and SysTime() - self.LastClickTime < 0.2 and self.DoDoubleClick then
        return self:DoDoubleClick()
    end
    self.Depressed, self.LastClickTime = true, SysTime()
end

-- A release counts only after a press, and under the cursor.
function controls.DButton:OnMouseReleased(code)
    local action = self.Depressed and self.Hovered and self[code == MOUSE_RIGHT and "DoRightClick" or "DoClick"]
    self.Depressed = nil
    if action then action(self) end
end

function controls.DTextEntry:AllowInput(character) return self.numeric and not tonumber(character) end

function controls.DTextEntry:OnTextChanged()
    if self.OnChange then self:OnChange() end
end

function controls.DTextEntry:OnKeyCodeTyped(code)
    if code == KEY_ENTER and self.OnEnter then self:OnEnter(self:GetText()) end
end

local function addPanel(class, parent)
    local state =
        { base = "Panel", name = class, text = "", visible = true, x = 0, y = 0, size = { 64, 24 }, children = {} }
    state.fields, state.parent = table.Merge({ ClassName = class }, controls[class] or {}), parent
    state.enabled, state.mouse = true, class ~= "DLabel"
    if class == "DTextEntry" then state.base = "TextEntry" end
    local created = newPanel(state)
    if parent then table.insert(panelState[parent].children, created) end
    return created
end

local worldPanel, hudPanel = addPanel("GModBase"), addPanel("HudGMOD")
vgui, derma = {}, {}
function derma.GetControlList() return controls end
function vgui.GetControlTable(name) return controls[name] end
function vgui.GetWorldPanel() return worldPanel end
function vgui.Create(class, parent) return addPanel(class, parent or worldPanel) end
function GetHUDPanel() return hudPanel end

local buttons = {}

function Derma_Query(text, title, ...)
    local frame, choices = vgui.Create("DFrame"), { ... }
    panelState[frame].fields.GetTitle = function() return title end
    vgui.Create("DLabel", frame):SetText(text)
    for index = 1, #choices, 2 do
        vgui.Create("DButton", frame):SetText(choices[index])
        buttons[choices[index]] = { frame = frame, action = choices[index + 1] }
    end
    return frame
end

--- The user presses a button of a dialog. False if none is on the screen.
function standIn.click(label)
    local button = buttons[label]
    if not (button and IsValid(button.frame)) then return false end
    button.frame:Remove()
    button.action()
    return true
end

function standIn.think_panels()
    for _, child in ipairs(worldPanel:GetChildren()) do
        if IsValid(child) and child:IsVisible() and child.Think then ProtectedCall(child.Think, child) end
    end
end
