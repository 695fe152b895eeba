-- A client's frame: the world as it was sent, input and drawing.
local standIn = ...
if SERVER then return end
local host, live = standIn.host, standIn.live

local WIDTH, HEIGHT = 1600, 900

-- Not valid until the first snapshot, so not while autorun runs.
function LocalPlayer() return Entity(standIn.player) end
function ScrW() return WIDTH end
function ScrH() return HEIGHT end

steamworks = {}
function steamworks.ShouldMountAddon(id) return id ~= "2" end

gui = {}
function gui.IsGameUIVisible() return host.fact("menu_open") end

-- A picture is only which scene was drawn, whether the HUD was, and how large.
local screen = { width = WIDTH, height = HEIGHT }
local targets, stack, rendering, material = {}, { screen }, false, nil
standIn.texts, standIn.lights, standIn.targets = {}, {}, targets

local eye = Vector()
function EyePos() return eye * 1 end

local function drawScene(scene, origin, hud, width, height)
    local target = stack[#stack]
    target.scene, target.hud, target.width, target.height, eye = scene, false, width, height, origin
    standIn.event("PostDrawTranslucentRenderables", false, true, true)
    standIn.event("PostDrawTranslucentRenderables", false, false, false)
    standIn.event("PreDrawHUD")
    if hud then standIn.event("HUDPaint") end
    target.hud = hud
end

--- Portal addons draw their inner views in RenderScene, which only the engine's own view runs.
local function drawFrame()
    local own = IsValid(LocalPlayer()) and LocalPlayer():EyePos() or Vector()
    local view = standIn.event("CalcView", LocalPlayer(), own, Angle(), 75) or { origin = own }
    if view.origin ~= own then standIn.camera = view end
    standIn.event("RenderScene", view.origin, view.angles, view.fov)
    drawScene(view.origin == own and "player" or "camera", view.origin, true, WIDTH, HEIGHT)
end

local texture, newTexture, textureState = standIn.class("ITexture")
local _, newMaterial, materialState = standIn.class("IMaterial")
function texture:GetName() return textureState[self].name end

function GetRenderTargetEx(name)
    targets[name] = targets[name] or newTexture({ name = name })
    textureState[targets[name]].texture = targets[name]
    return targets[name]
end

function CreateMaterial(_, _, parameters) return newMaterial(parameters) end

render, cam, surface, draw = {}, {}, {}, {}
function render.PushRenderTarget(target) stack[#stack + 1] = textureState[target] end
function render.GetRenderTarget() return stack[#stack].texture end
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

function render.RenderView(view) drawScene("portal", view.origin, view.drawhud == true, WIDTH, HEIGHT) end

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
        if object and fields.class and live(object).creation ~= fields.creation then
            table.Merge(object:GetTable(), standIn.definition_of(fields.class) or {})
        end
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
        standIn.think_panels()
        drawFrame()
        standIn.event("DrawOverlay")
        standIn.event("PostRender")
        rendering = false
        assert(#stack == 1, "a render target was left pushed")
    end
    return command
end
