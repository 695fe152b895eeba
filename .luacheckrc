-- The Garry's Mod addon, and the stand-in engine that its tests run on.
std = "luajit"
max_line_length = 120

local function words(text)
    local found = {}
    for word in string.gmatch(text, "%S+") do
        found[#found + 1] = word
    end
    return found
end

-- tests/gmod/test_static.py checks these names, and every field of them, against the game's API.
local engine = words([[
    AddCSLuaFile AddOriginToPVS Angle CLIENT Color CompileString CreateConVar CreateMaterial CurTime Derma_Query Entity
    ErrorNoHalt GAMEMODE GetConVar GetHUDPanel GetHostName GetRenderTargetEx IsConCommandBlocked IsValid LocalPlayer
    MsgN NULL OrderVectors ProjectedTexture ProtectedCall RealTime RunConsoleCommand SERVER ScrH ScrW SortedPairs SysTime
    Vector color_white include isangle isbool isentity isfunction isnumber isstring istable isvector
    cam concommand constraint draw engine ents file game hook net player render scripted_ents steamworks surface system
    timer utf8 util vgui
    FCVAR_ARCHIVE FCVAR_PROTECTED FCVAR_REPLICATED FL_ANIMDUCKING FL_FROZEN FL_GODMODE IMAGE_FORMAT_RGB888 IN_BACK IN_DUCK
    IN_FORWARD IN_JUMP IN_MOVELEFT IN_MOVERIGHT IN_SPEED MASK_PLAYERSOLID MASK_SOLID MATERIAL_RT_DEPTH_NONE
    MATERIAL_RT_DEPTH_SEPARATE MOVETYPE_NOCLIP MOVETYPE_NONE MOVETYPE_WALK RENDERMODE_NORMAL RENDERMODE_TRANSCOLOR
    CreateClientConVar EyePos FindMetaTable GLuaTest EFFECT SWEP TOOL baseclass derma effects gui weapons FL_DUCKING
    IN_ATTACK IN_ATTACK2 IN_RELOAD IN_USE IN_WALK IN_ZOOM KEY_ENTER MOUSE_LEFT MOUSE_MIDDLE MOUSE_RIGHT
    RT_SIZE_LITERAL TEXT_ALIGN_CENTER TEXT_ALIGN_TOP
]])
for _, name in ipairs(words([[
    math.Clamp math.NormalizeAngle math.Round string.Explode table.Copy table.Count table.GetKeys table.Merge
]])) do
    engine[#engine + 1] = name
end

files["plugins/gmod"] = {
    read_globals = engine,
    globals = { "MCP", "MCPWatch", "ENT", "system.HasFocus" },
}

-- The stand-in's job is to define the game's globals.
files["tests/gmod/engine"] = { ignore = { "1" } }
