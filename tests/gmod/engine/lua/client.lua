-- A client's frame: the world as it was sent, input, drawing and panels.
local standIn = ...
if SERVER then return end
local host, live = standIn.host, standIn.live

local WIDTH, HEIGHT = 1600, 900

-- Not valid until the first snapshot, so not while autorun runs.
function LocalPlayer() return Entity(standIn.player) end
function ScrW() return WIDTH end
function ScrH() return HEIGHT end

steamworks = {}
function steamworks.ShouldMountAddon(id) return id == "1" end

-- A picture is only which scene was drawn, whether the HUD was, and how large.
local screen = { width = WIDTH, height = HEIGHT }
local targets, stack, rendering, material = {}, { screen }, false, nil
standIn.texts, standIn.lights, standIn.targets = {}, {}, targets

local function drawScene(scene, hud, width, height)
    local target = stack[#stack]
    target.scene, target.hud, target.width, target.height = scene, false, width, height
    standIn.event("PostDrawTranslucentRenderables", false, true, true)
    standIn.event("PostDrawTranslucentRenderables", false, false, false)
    standIn.event("PreDrawHUD")
    if hud then standIn.event("HUDPaint") end
    target.hud = hud
end

local texture, newTexture, textureState = standIn.class("ITexture")
local _, newMaterial, materialState = standIn.class("IMaterial")
function texture:GetName() return textureState[self].name end

function GetRenderTargetEx(name)
    targets[name] = targets[name] or newTexture({ name = name })
    return targets[name]
end

function CreateMaterial(_, _, parameters) return newMaterial(parameters) end

render, cam, surface, draw = {}, {}, {}, {}
function render.PushRenderTarget(target) stack[#stack + 1] = textureState[target] end
function render.PopRenderTarget() assert(table.remove(stack) ~= screen, "render target underflow") end
function render.Clear()
    stack[#stack].scene, stack[#stack].hud = nil, false
end
function render.CopyRenderTargetToTexture(target) textureState[target].copy = table.Copy(stack[#stack]) end
function cam.Start2D() standIn.flat = true end
function cam.End2D() standIn.flat = false end
function surface.SetDrawColor() end
function surface.SetMaterial(chosen) material = materialState[chosen] end
function draw.RoundedBox() assert(rendering, "drawing outside a render hook") end
function draw.SimpleText(text)
    assert(rendering, "drawing outside a render hook")
    table.insert(standIn.texts, text)
end

function surface.DrawTexturedRect(_, _, width, height)
    local source, target = textureState[targets[material["$basetexture"]]].copy, stack[#stack]
    if standIn.flat then
        target.scene, target.hud, target.width, target.height = source.scene, source.hud, width, height
    end
end

function render.RenderView(view)
    standIn.camera = { origin = view.origin, angles = view.angles, fov = view.fov, entities = #ents.GetAll() }
    drawScene("camera", view.drawhud == true, view.w, view.h)
end

function render.Capture(area)
    if area.x < 0 or area.y < 0 then error("CRASH: capture outside the screen") end
    if host.fact("menu_open") then return nil end
    local target = stack[#stack]
    local whole = rendering and area.w == target.width and area.h == target.height
    return host.paint(whole and target.scene, whole and target.hud, area.w, area.h, area.quality)
end

local light, newLight, lightState = standIn.class("ProjectedTexture")
local LIGHT_SETTINGS =
    { "Texture", "Pos", "Angles", "Color", "Brightness", "FOV", "NearZ", "FarZ", "EnableShadows", "NoCull" }
for _, name in ipairs({ "TargetEntity", unpack(LIGHT_SETTINGS) }) do
    light["Set" .. name] = function(self, new) lightState[self][name] = isentity(new) and new:EntIndex() or new end
end
-- Settings show only after Update.
function light:Update() standIn.lights[tostring(self)] = table.Copy(lightState[self]) end
function light:Remove()
    standIn.lights[tostring(self)], lightState[self].removed = nil, true
end
function light:IsValid() return not lightState[self].removed end
function ProjectedTexture() return newLight({}) end

local panel, newPanel, panelState, panelMeta = standIn.class("Panel")
panelMeta.__index = function(self, key) return panel[key] or panelState[self].fields[key] end
standIn.accessors(
    panel,
    function(self) return panelState[self] end,
    { GetClassName = "base", GetName = "name", GetText = "text", IsVisible = "visible" },
    { SetText = "text", SetVisible = "visible" }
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

local function addPanel(class, parent)
    local state =
        { base = "Panel", name = class, text = "", visible = true, x = 0, y = 0, size = { 64, 24 }, children = {} }
    state.fields, state.parent = { ClassName = class }, parent
    local created = newPanel(state)
    if parent then table.insert(panelState[parent].children, created) end
    return created
end

local worldPanel, hudPanel = addPanel("GModBase"), addPanel("HudGMOD")
vgui = {}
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

local function takeSnapshot(snapshot)
    standIn.curTime = snapshot.time
    for _, object in ipairs(ents.GetAll()) do
        local sent = snapshot.entities[object:EntIndex()]
        if IsValid(object) and not (sent and sent.creation == object:GetCreationID()) then
            standIn.delete_entity(object)
        end
    end
    for index, fields in pairs(snapshot.entities) do
        local object = standIn.entities[index] or (fields.class and standIn.add_entity(fields.class, index))
        if object then table.Merge(live(object), fields).dormant = fields.class == nil end
    end
end

local function makeCommand()
    local sent
    -- The engine also makes commands numbered 0, which it never sends.
    for number = 0, 1 do
        local command, states = standIn.new_command({ number = number, view = LocalPlayer():EyeAngles() })
        standIn.event("CreateMove", command)
        sent = states[command]
    end
    sent.turned = (sent.view:Forward() - LocalPlayer():GetAimVector()):Length() > 1e-6
    return standIn.literal(sent)
end

function standIn.client_frame(snapshot, paused)
    standIn.realTime = host.now()
    takeSnapshot(standIn.parse(snapshot))
    local command
    if not paused and IsValid(LocalPlayer()) then
        standIn.event("Think")
        standIn.run_timers()
        command = makeCommand()
    end
    if not host.fact("minimised") then
        rendering, standIn.texts = true, {}
        drawScene("player", true, WIDTH, HEIGHT)
        standIn.event("DrawOverlay")
        standIn.event("PostRender")
        rendering = false
        assert(#stack == 1, "a render target was left pushed")
    end
    return command
end
