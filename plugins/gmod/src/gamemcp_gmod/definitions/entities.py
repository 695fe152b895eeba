"""Finding, reading and changing entities."""

from gamemcp_gmod.definitions.model import (
    ANGLES,
    REALMS,
    SERVER,
    Definition,
    array,
    color,
    flag,
    integer,
    number,
    record,
    text,
    triple,
)

_ROW_FIELDS = (
    *("angles", "velocity", "speed", "color", "material", "skin", "health"),
    *("nodraw", "model_scale", "name", "parent", "collision_group", "movetype"),
)
_CLASS = text("A class name. * matches anything: prop_*.")
_MODEL = text("A part of the model's path, in any case.")
_INDEX = integer("The entity's index.", 0)
_BODY = {
    "pos": triple("[x,y,z] in world units."),
    "angles": ANGLES,
    "color": color("Its tint:"),
    "movetype": text("A MOVETYPE_ name."),
    "collision_group": text("A COLLISION_GROUP_ name."),
}

DEFINITIONS = (
    Definition(
        "entity_find",
        REALMS,
        "Find entities in the $realm realm, nearest first: index, class, model, position and distance. "
        "Filters combine. The centre is point, around, the box's middle or the host player. "
        "A client knows only what is near it.",
        {
            "class": _CLASS,
            "model": _MODEL,
            "point": triple("The centre, [x,y,z]."),
            "around": integer("The index of an entity to use as the centre.", 0),
            "radius": number("Only within this many units of the centre.", 0),
            "box": record("Only in this box.", ("mins", "maxs"), mins=triple("A corner."), maxs=triple("The other.")),
            "all": flag("Search with no filter."),
            "limit": integer("Default 25.", 1, 200),
            "include_bounds": flag("Add each one's bounding box."),
            "include_fields": array("More fields for each row.", {"type": "string", "enum": list(_ROW_FIELDS)}, 20),
        },
        "search list props npcs nearby locate count ents where scan enumerate radius closest lying spawned "
        "doors vehicles ragdolls weapons zombies barrels many lost leftover exist entindex classname findbyclass",
        "entities",
        read_only=True,
        verdict=("total_matched",),
    ),
    Definition(
        "entity_state",
        REALMS,
        "Read one entity in the $realm realm: transform, model, render state, collision, physics, parent and health.",
        {
            "entindex": _INDEX,
            "include_table": flag("Add its Lua table, cut to 4 levels and 500 values."),
            "include_nw_vars": flag("Add its NW, NW2 and NetworkVar values."),
            "include_constraints": flag("Add its constraints. Only the server knows them."),
        },
        "inspect prop npc details properties invisible examine dump stats hp owner frozen solid mass weight "
        "angles coordinates networked nwvars datatable fields variables door vehicle ragdoll nodraw info "
        "falls through floor ground sinks clips",
        "entities",
        required=("entindex",),
        read_only=True,
        verdict=("valid",),
    ),
    Definition(
        "entity_create",
        SERVER,
        "Spawn an entity, by default a frozen physics prop, marked so that entity_remove_sv can clean it up. "
        "Beyond common classes and keyvalues, and what is in every player's spawn menu, it needs mcp_allow_unsafe too.",
        {
            **_BODY,
            "class": text("Default prop_physics."),
            "model": text("A model path. Props need one."),
            "frozen": flag("Keep its physics still. Default true."),
            "keyvalues": {
                "type": "object",
                "description": "Hammer keyvalues, set before it spawns.",
                "additionalProperties": {"type": ["string", "number", "boolean"]},
            },
            "parent": integer("The index of an entity to attach it to.", 1),
            "tag": text("A label to remove it by."),
        },
        "add place make prop npc sent summon drop crate barrel chair zombie combine citizen headcrab ragdoll "
        "vehicle jeep car weapon item ammo medkit explosive watermelon ents instantiate spawnmenu",
        "entities",
        required=("pos",),
        requires="world_control",
    ),
    Definition(
        "entity_set",
        SERVER,
        "Change one entity, wait for it to settle, and report what was applied and what was skipped. "
        "For players use player_set_sv.",
        {
            "index": _INDEX,
            **_BODY,
            "velocity": triple("[x,y,z] in units a second."),
            "material": text("A material to draw it with. Empty restores its own."),
            "skin": integer("The skin's number.", 0),
            "model_scale": number("1 is normal size.", 0.001, 400),
            "nodraw": flag("Hide it."),
            "frozen": flag("Keep its physics still."),
            "gravity": flag("Whether gravity pulls its physics object."),
            "mass": number("In kilograms.", 0.1, 50000),
            "wake": flag("Wake its physics object."),
            "parent": integer("The index of an entity to attach it to. -1 detaches it.", -1),
        },
        "move teleport rotate paint resize freeze unfreeze modify prop color recolor tint material skin "
        "texture bigger smaller shrink scale invisible hide transparent heavier weight mass nocollide fling launch "
        "nudge attach velocity",
        "entities",
        required=("index",),
        requires="world_control",
    ),
    Definition(
        "entity_remove",
        SERVER,
        "Remove the entities that one selector matches, and wait until they are gone. class and model also match the "
        "map's own entities, so prefer tag or mcp_spawned. Players and the world are never removed.",
        {
            "index": _INDEX,
            "class": _CLASS,
            "model": _MODEL,
            "tag": text("The tag given to entity_create_sv."),
            "mcp_spawned": flag("Everything that entity_create_sv made."),
        },
        "delete clean up destroy despawn props erase rid trash junk clutter mess wipe purge clear nuke yeet "
        "kill cleanup leftover spam ragdolls corpses npcs debris dissolve",
        "entities",
        requires="world_control",
        verdict=("removed",),
    ),
    Definition(
        "constraint_find",
        SERVER,
        "List an entity's constraints and everything joined to it through them. Choose it when a prop sticks to, "
        "or passes through, another.",
        {"entindex": _INDEX},
        "weld rope nocollide axis contraption attached glued stuck connected linked tied tethered ballsocket "
        "elastic hydraulic winch motor slider pulley dupe wheel hinge together fused joints phasing "
        "come apart separate detach",
        "entities",
        required=("entindex",),
        read_only=True,
    ),
)
