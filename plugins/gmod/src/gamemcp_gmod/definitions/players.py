"""Players and bots."""

from gamemcp_gmod.definitions.model import (
    ANGLES,
    CLIENT,
    REALMS,
    RUN_TIMEOUT,
    SERVER,
    Definition,
    array,
    flag,
    integer,
    number,
    record,
    seconds,
    text,
    triple,
)

_BY_IDENTITY = {
    "name": text("The player's name, or a part that only one name has."),
    "userid": integer("The player's user id."),
    "entindex": integer("The player's entity index."),
}
_BOT = {"bot": flag("The only bot.")}
_WHO = {**_BY_IDENTITY, **_BOT, "host": flag("The player who hosts the game.")}
_EVERYONE = {"all": flag("Every player.")}
_AIM = {
    "angles": ANGLES,
    "look_at": triple("A point to face, [x,y,z]."),
    "look_at_entity": integer("The index of an entity to face.", 1),
}
_WALK = Definition(
    "player_walk",
    CLIENT,
    "Walk the host player with real movement input, so that collisions, triggers and movement hooks act as in play. "
    "With press it also uses, fires or reloads, moving or not. Gives the path and why it ended. After a portal, it "
    "walks on in the new direction. To teleport, use player_set_sv.",
    {
        "seconds": seconds("The most that it lasts."),
        "forward": number("1 is ahead, -1 back. Default 0.", -1, 1),
        "side": number("1 is right, -1 left. Default 0.", -1, 1),
        "press": array(
            "Keys to hold throughout. For one use or shot, pass seconds 0.1 and aim with look_at_entity.",
            {"type": "string", "enum": ["use", "attack", "attack2", "reload", "walk", "zoom"]},
            6,
        ),
        "run": flag("Hold sprint."),
        "crouch": flag("Hold duck."),
        "jump": flag("Jump once at the start."),
        "bhop": flag("Jump on every landing."),
        **_AIM,
        "yaw_rate": number("Turn left, in degrees a second."),
        "pitch_rate": number("Tilt down, in degrees a second."),
        "oscillate": record(
            "Add a sine wave to one input.",
            ("channel",),
            channel=text("Which input.", "forward", "side"),
            amplitude=number("Default 1.", 0, 1),
            period_seconds=number("Default 1.", 0.05),
        ),
        "distance": number("Stop this many level units from the start.", 0),
        "stop_near": record(
            "Stop near a point or an entity.",
            ("distance",),
            point=triple("[x,y,z]."),
            entity=integer("Its index.", 1),
            distance=number("In units.", 0),
        ),
        "stop_when_stuck": flag("Stop when input no longer moves the player. Default true."),
        "stop_on_teleport": flag("Stop when the player is moved over 150 units at once."),
        "until": text("A Lua expression that stops it when true. `ply` is the player. Needs mcp_allow_unsafe."),
        "sample_expr": text("A Lua expression recorded as `v` along the path. Needs mcp_allow_unsafe."),
    },
    "move run jump strafe drive steer locomotion stuck input sprint crouch duck bhop bunnyhop forward "
    "backward march stroll stairs ramp doorway climb navigate traverse approach wasd puppet circle fit surf "
    "shoot fire gun trigger click interact activate button open door primary secondary swing key",
    "players",
    required=("seconds",),
    requires="player_control",
    code_arguments=("until", "sample_expr"),
    asyncable=True,
    timeout=RUN_TIMEOUT,
    verdict=("ended_reason",),
)

DEFINITIONS = (
    Definition(
        "player_state",
        REALMS,
        "Read a player as the $realm sees them: position, aim, health, movement, hull, model and weapon. "
        "With no selector, the host.",
        {**_WHO, **_EVERYONE},
        "where am i location armor velocity inspect hp coordinates getpos coords holding equipped gun alive "
        "dead crouching noclipping grounded speed team playermodel stats facing standing eyeangles stuck info",
        "players",
        read_only=True,
        verdict=("alive",),
    ),
    Definition(
        "player_trace",
        REALMS,
        "Find what a player is looking at, in the $realm realm: entity, position, distance and surface. "
        "With no selector, the host.",
        {
            **_WHO,
            **_EVERYONE,
            "distance": number("In units. Default 16384.", 1, 100000),
            "origin": triple("Start here instead of at the eyes, [x,y,z]."),
            "mins": triple("With maxs, sweep a box instead of a ray."),
            "maxs": triple("The box's other corner."),
        },
        "crosshair aim eye raycast this that pointing staring facing front ahead reticle cursor target under "
        "identify thing eyetrace geteyetrace sights picker gaze hovering texture wall",
        "players",
        read_only=True,
        verdict=("hit", "entity.class"),
    ),
    Definition(
        "player_set",
        SERVER,
        "Teleport, aim, heal, arm or hold a player or bot, wait for them to settle, and report where they ended up. "
        "Pass one selector.",
        {
            **_WHO,
            "pos": triple("Where to put the feet, [x,y,z]."),
            **_AIM,
            "health": integer("May exceed the maximum.", 1),
            "armor": integer("Suit armour.", 0),
            "noclip": flag("Fly through walls, or walk again."),
            "pin": flag("Hang exactly in place, even in the air, or walk again."),
            "lock": flag("Hold still, ignore input and take no damage; false releases."),
            "lock_controls": flag("Ignore input but still fall; false releases."),
            "kill_velocity": flag("Stop their motion. Default true."),
            "respawn": flag("Respawn them before the rest is applied."),
            "give_weapon": text("A weapon class to give."),
            "select_weapon": text("A weapon class to switch to."),
            "player_color": triple("[r,g,b], 0-1."),
            "weapon_color": triple("[r,g,b], 0-1."),
        },
        "move place position give freeze revive face tp bring goto noclip fly hp health armor god invincible "
        "gun crowbar physgun toolgun equip respawn unstuck stuck resurrect immobilize warp",
        "players",
        requires="player_control",
    ),
    _WALK._replace(
        realms=SERVER,
        description="Walk a bot or player with real movement input from the server, or press use or attack. "
        "Gives the path and why it ended. Pass one selector. For the host, player_walk_cl is smoother.",
        properties={**_BY_IDENTITY, **_BOT, **_WALK.properties},
    ),
    _WALK,
    Definition(
        "bot_spawn",
        SERVER,
        "Add bots that stand still until player_walk_sv drives them. The game needs free slots: launch it with "
        "maxplayers above 1.",
        {"count": integer("Default 1.", 1, 32), "name": text("Default MCPBot. Several are numbered.")},
        "fake second player dummy multiplayer test nextbot opponent target practice extra another populate "
        "fill alone solo pvp victim puppet teammate mannequin join guinea friendless clients",
        "players",
        requires="world_control",
    ),
    Definition(
        "bot_remove",
        SERVER,
        "Kick one bot or all of them, and wait until they have left. It never kicks a human.",
        {**_BY_IDENTITY, "all": flag("Every bot.")},
        "delete fake player dummy boot disconnect rid clear despawn dismiss drop purge cleanup slots free "
        "extra leftover eject evict puppets",
        "players",
        requires="world_control",
    ),
)
