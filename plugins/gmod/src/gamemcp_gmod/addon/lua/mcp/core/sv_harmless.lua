-- What may be spawned without `unsafe`: only what is known to run no code or command of the caller's choosing.
local core = MCP.internal

local function set(words)
    local found = {}
    for word in string.gmatch(words, "%S+") do
        found[word] = true
    end
    return found
end

local ENGINE_WEAPONS = set([[
    weapon_357 weapon_alyxgun weapon_annabelle weapon_ar2 weapon_bugbait weapon_crossbow weapon_crowbar weapon_frag
    weapon_physcannon weapon_physgun weapon_pistol weapon_rpg weapon_shotgun weapon_slam weapon_smg1 weapon_stunstick
]])
local ENGINE_CLASSES = set([[
    prop_physics prop_physics_multiplayer prop_physics_override prop_dynamic prop_dynamic_override prop_ragdoll
    prop_door_rotating prop_thumper prop_vehicle_airboat prop_vehicle_jeep prop_vehicle_prisoner_pod combine_mine
    info_target info_player_start path_corner path_track point_worldtext point_message game_text ambient_generic
    light light_spot light_dynamic point_spotlight env_sprite env_fire env_spark env_steam env_smokestack env_explosion
    item_healthkit item_healthvial item_battery item_suit item_healthcharger item_suitcharger item_box_buckshot
    item_rpg_round item_ammo_357 item_ammo_357_large item_ammo_ar2 item_ammo_ar2_large item_ammo_ar2_altfire
    item_ammo_crossbow item_ammo_pistol item_ammo_pistol_large item_ammo_smg1 item_ammo_smg1_large
    item_ammo_smg1_grenade
    npc_alyx npc_antlion npc_antlionguard npc_barnacle npc_barney npc_breen npc_bullseye npc_citizen npc_clawscanner
    npc_combine_camera npc_combine_s npc_combinegunship npc_crow npc_cscanner npc_dog npc_eli npc_fastzombie
    npc_fastzombie_torso npc_gman npc_headcrab npc_headcrab_black npc_headcrab_fast npc_helicopter npc_hunter
    npc_kleiner npc_magnusson npc_manhack npc_metropolice npc_monk npc_mossman npc_pigeon npc_poisonzombie
    npc_rollermine npc_seagull npc_stalker npc_strider npc_turret_ceiling npc_turret_floor npc_vortigaunt npc_zombie
    npc_zombie_torso npc_zombine
]])
-- The engine reads these itself, for every entity.
local COMMON_KEYS = set([[
    targetname angles origin skin body rendercolor renderamt rendermode renderfx modelscale solid spawnflags health
    disableshadows disablereceiveshadows fademindist fademaxdist fadescale
]])
-- An addon's entity could mean anything by these.
local ENGINE_KEYS = set([[
    model massscale inertiascale physdamagescale minhealthdmg explodedamage exploderadius defaultanim holdanimation
    message text textsize textspacing font orientation rainbow color color2 channel x y effect fadein fadeout holdtime
    _light _cone _inner_cone brightness distance style pitch radius spotlight_radius spotlightlength spotlightwidth
    scale framerate glowproxysize firesize fireattack firetype damagescale imagnitude iradiusoverride
    squadname citizentype numgrenades sleepstate speed returndelay hardware limitview enablegun
]])

local function isScripted(class) return scripted_ents.GetStored(class) ~= nil or weapons.GetStored(class) ~= nil end

--- An addon vouches for its entity or weapon by offering it to every player in the spawn menu.
local function isOfferedToAll(class)
    local entity, weapon = scripted_ents.GetStored(class), weapons.GetStored(class)
    if entity then return entity.t.Spawnable == true and not scripted_ents.Get(class).AdminOnly end
    return weapon.Spawnable == true and not weapons.Get(class).AdminOnly
end

local function isHarmlessClass(class)
    for _, spelling in ipairs({ class, string.lower(class) }) do
        if isScripted(spelling) then return isOfferedToAll(spelling) end
    end
    return ENGINE_CLASSES[string.lower(class)] or ENGINE_WEAPONS[string.lower(class)]
end

local function isHarmlessKey(class, key, value)
    if string.find(value, "%c") then return false end
    if COMMON_KEYS[key] then return true end
    if isScripted(class) or isScripted(string.lower(class)) then return false end
    if key == "additionalequipment" then return ENGINE_WEAPONS[value] end
    if key == "vehiclescript" then return string.find(value, "^scripts/vehicles/[%w_]+%.txt$") end
    return ENGINE_KEYS[key]
end

function core.GuardClass(class)
    if not string.find(class, "^[%w_.-]+$") then core.Refuse("'%s' is not an entity class.", class) end
    if string.lower(class) == "player" or string.lower(class) == "worldspawn" then
        core.Refuse("Making a %s would crash the game. For another player, use bot_spawn_sv.", class)
    end
    if not isHarmlessClass(class) then
        core.RequireUnsafe("The class " .. class .. ", which is not a common one or in every player's spawn menu,")
    end
end

function core.GuardKeyValue(class, key, value)
    if not isHarmlessKey(class, string.lower(key), value) then
        core.RequireUnsafe("The keyvalue '" .. key .. "', which is not known to be harmless for " .. class .. ",")
    end
end
