"""The game as a whole: its rules, its map and its files."""

from gamemcp_gmod.definitions.model import (
    CLIENT,
    REALMS,
    SERVER,
    Definition,
    array,
    flag,
    integer,
    number,
    text,
    triple,
)

_SEARCH_PATH = text("A search path such as GAME (the default), LUA, DATA or MOD.")

DEFINITIONS = (
    Definition(
        "game_state",
        SERVER,
        "Read the session at a glance: map, gamemode, slots, players, gravity, time scale and whether cheats are on. "
        "A good first call.",
        {},
        "overview server info current who online summary status situation playing population playercount "
        "maxplayers roster connected singleplayer multiplayer hostname level mode loaded happening rundown people "
        "tickrate",
        "world",
        read_only=True,
        verdict=("map", "gamemode"),
    ),
    Definition(
        "game_set",
        SERVER,
        "Set gravity, time scale or simulated lag, and report what took. Values are clamped to their range.",
        {
            "gravity": number("0 to 10000. Normally 600."),
            "timescale": number("The speed of everything, 0.01 to 10. Needs sv_cheats 1."),
            "phys_timescale": number("The speed of physics alone, 0.01 to 10."),
            "fakelag": number("Milliseconds, 0 to 1000. Needs sv_cheats 1."),
            "restore_after": number("Put the old values back after this many seconds.", 0.05, 60),
        },
        "slow motion speed up latency ping tuning slowmo slomo bullet matrix timescale fast forward faster "
        "slower moon floaty weightless zero low fakelag laggy delay connection netcode physics",
        "world",
        requires="world_control",
    ),
    Definition(
        "game_set",
        CLIENT,
        "Keep addons drawing while the game's window is in the background, by making system.HasFocus() say true. "
        "Choose it when portals or mirrors are blank in screenshots.",
        {"background_render": flag("True starts pretending; false stops.")},
        "unfocused alt tab focus",
        "view",
        required=("background_render",),
        requires="world_control",
    ),
    Definition(
        "world_trace",
        REALMS,
        "Cast a ray or a box through the world in the $realm realm and report what it hits. Pass endpos or dir; "
        "distance 0 only reads what is at start.",
        {
            "start": triple("[x,y,z]."),
            "endpos": triple("Where it ends, [x,y,z]."),
            "dir": triple("Its direction, of any length."),
            "distance": number("With dir, in units. Default 16384.", 0, 100000),
            "mask": text("A MASK_ name. Default MASK_SOLID."),
            "filter": array("Indices of entities to pass through.", {"type": "integer"}, 1000),
            "mins": triple("With maxs, sweep a box instead of a ray."),
            "maxs": triple("The box's other corner."),
        },
        "raycast line of sight ground floor height wall collision hull traceline tracehull los obstructed "
        "blocked obstacle clearance ceiling headroom solid inside fit gap between visible probe surface brush below "
        "hitscan drop",
        "world",
        required=("start",),
        read_only=True,
        verdict=("hit", "entity.class"),
    ),
    Definition(
        "file_exists",
        REALMS,
        "Check whether the $realm sees a file or folder, with its size and time. It looks in mounted games and "
        "workshop addons too.",
        {"path": text("Such as materials/brick/brickwall001a.vmt."), "search_path": _SEARCH_PATH},
        "missing texture asset content mounted present installed found checkerboard purple pink black error "
        "vmt vtf mdl wav material model sound css path typo downloaded verify modified",
        "files",
        required=("path",),
        read_only=True,
        verdict=("exists",),
    ),
    Definition(
        "file_find",
        REALMS,
        "List the files and folders in one folder that the $realm sees, mounted games and workshop addons included.",
        {
            "pattern": text("Such as models/props_c17/*.mdl."),
            "path": _SEARCH_PATH,
            "sort": text("Default nameasc.", "nameasc", "namedesc", "dateasc", "datedesc"),
            "limit": integer("For each list. Default 200.", 1, 1000),
        },
        "browse glob directory assets maps models sounds ls dir wildcard pattern contents inside explore "
        "enumerate materials textures lua data bsp mdl wav installed available gma filenames subfolders search",
        "files",
        required=("pattern",),
        read_only=True,
    ),
    Definition(
        "model_info",
        REALMS,
        "Read a model file in the $realm realm without spawning it: size, materials, sequences, attachments and skins.",
        {
            "model": text("Such as models/props_c17/oildrum001.mdl."),
            "include_render_bounds": flag("Add the bounds of its visible mesh, which is slower."),
        },
        "mdl dimensions animations bones asset bodygroups hitboxes bounds obb bbox tall wide big height rig "
        "skeleton activities muzzle playermodel viewmodel textures measure poses hlmv",
        "files",
        required=("model",),
        read_only=True,
    ),
)
