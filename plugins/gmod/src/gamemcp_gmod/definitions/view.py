"""What is on the screen."""

from gamemcp_gmod.definitions.model import (
    ANGLES,
    CLIENT,
    RUN_TIMEOUT,
    Definition,
    color,
    flag,
    integer,
    number,
    seconds,
    text,
    triple,
)

DEFINITIONS = (
    Definition(
        "screenshot",
        CLIENT,
        "See the game: a JPEG of the player's screen or, with origin and angles, from a free camera, which the "
        "player sees for one frame. "
        "The window must not be minimised, nor the Escape menu open.",
        {
            "origin": triple("The free camera's position, [x,y,z]."),
            "angles": ANGLES,
            "fov": number("The free camera's field of view in degrees. Default 90.", 1, 179),
            "hud": flag("Default: shown for the player's view, hidden for the free camera."),
            "max_size": integer("The longest side, in pixels. Default 1280.", 16, 4096),
            "quality": integer("Default 80.", 1, 100),
            "inline": flag("False gives only the saved file's path."),
            "trigger": text("A Lua expression: shoot on the first frame where it is true. Needs mcp_allow_unsafe."),
            "trigger_seconds": seconds("How long to wait for the trigger. Default 10."),
        },
        "picture image look capture photo view render snapshot screencap screengrab pic shot snap visual "
        "appearance onscreen display hud viewmodel eyeball peek glimpse frame freecam visible checkerboard jpg",
        "view",
        code_arguments=("trigger",),
        asyncable=True,
        timeout=RUN_TIMEOUT,
    ),
    Definition(
        "debug_draw",
        CLIENT,
        "Draw with your own Lua on every frame, to mark things for a screenshot or for the user. "
        "It stays until ttl, replace or debug_clear_cl, or until it raises an error.",
        {
            "draw": text("A Lua function body: render.* calls in world space, draw.* and surface.* on the HUD."),
            "space": text("Default world.", "world", "hud"),
            "ttl": number("Seconds until it is removed.", 0.05, 3600),
            "replace": text("The handle of a drawing to remove."),
        },
        "overlay marker highlight outline visualise gizmo wireframe label box line arrow sphere circle beam "
        "hitbox bounds halo esp wallhack glow annotate paint render text axes trajectory debugoverlay visualize 3d2d",
        "view",
        required=("draw",),
        requires="unsafe",
    ),
    Definition(
        "light_projected",
        CLIENT,
        "Make, change or remove a spotlight that only this client sees, to light a dark scene or test shadows. "
        "A new one needs pos, and angles or look_at.",
        {
            "pos": triple("[x,y,z]."),
            "angles": ANGLES,
            "look_at": triple("A point to shine at, [x,y,z]."),
            "target": integer("Light only the entity with this index, and the world.", 1),
            "color": color("Default white:"),
            "brightness": number("Default 8.", 0),
            "fov": number("The cone, in degrees. Default 90.", 1, 179),
            "near": number("Where the light begins, in units. Default 4.", 0.1),
            "distance": number("Where it ends, in units. Default 1024.", 1),
            "texture": text("Default effects/flashlight001."),
            "shadows": flag("Default false."),
            "nocull": flag("Keep it on when its source is out of view. Default false."),
            "ttl": number("Seconds until it is removed.", 0.05, 300),
            "handle": text("Change this light."),
            "replace": text("Remove this light and make a new one."),
            "remove": text("Remove this light."),
            "remove_all": flag("Remove every light made here."),
        },
        "lamp flashlight projectedtexture illuminate too dark torch brighten brighter dim black pitch gloomy "
        "unlit shine beam floodlight headlight searchlight fullbright visibility night glow studio lit cone",
        "view",
    ),
    Definition(
        "gmod_panels",
        CLIENT,
        "Read the tree of VGUI panels: id, class, screen position, size, visibility and text. "
        "Choose it when a menu or HUD element is missing or misplaced.",
        {
            "name": text("Start at the panels whose class, name or text contains this, in any case."),
            "depth": integer("Levels of children to include. Default 4.", 0, 7),
            "include_hidden": flag("Include panels that are not visible."),
            "limit": integer("The most panels in all. Default 200.", 1, 2000),
        },
        "derma ui gui window dframe button layout inspect dpanel dbutton dlabel widget popup dialog "
        "scoreboard spawnmenu f4 interface offscreen overlapping hidden clipped docking alignment hierarchy textbox "
        "tab unclickable cursor",
        "view",
        read_only=True,
        verdict=("count",),
    ),
    Definition(
        "gmod_panel_input",
        CLIENT,
        "Click a VGUI panel, or type in a text entry, as the player would. Pass id or name. It clicks unless text or "
        "enter is given.",
        {
            "id": integer("From gmod_panels_cl.", 1),
            "name": text("The text, class or name of exactly one visible panel."),
            "button": text("Default left.", "left", "right", "middle", "double"),
            "text": text("Replaces what the entry holds.") | {"maxLength": 100_000},
            "enter": flag("Press Enter afterwards."),
        },
        "derma ui gui menu button press tap checkbox toggle dropdown combobox select tab form fill write textbox "
        "submit confirm dialog shop buy interact automate",
        "view",
        requires="player_control",
        verdict=("closed",),
    ),
)
