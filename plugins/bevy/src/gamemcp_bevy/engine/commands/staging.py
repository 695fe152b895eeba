"""The camera, lights and environment."""

from dataclasses import replace

from gamemcp import ToolError
from gamemcp_bevy.engine.authoring import refuse_unused
from gamemcp_bevy.engine.commands.entities import fields_for
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.lighting import DEFAULT_SUN, look_of
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Entity, Transform
from gamemcp_bevy.engine.world.components.staging import Camera, Environment, Light
from gamemcp_bevy.shared.tools.staging import (
    SET_CAMERA,
    SET_ENVIRONMENT,
    SET_LIGHT,
    SetCamera,
    SetEnvironment,
    SetLight,
)

_LAMP_POSITION = (0.0, 5.0, 0.0)
_LIGHT_USERS = {
    "direction": {"directional", "spot"},
    "range": {"point", "spot"},
    "outer_angle": {"spot"},
    "inner_angle": {"spot"},
}


@command(SET_CAMERA)
def gen_set_camera(call: Call, args: SetCamera) -> Json:
    camera = Camera(**fields_for(Camera, args))
    with call.world.edit("set the camera") as edit:
        edit.set(camera)
    return {"camera": camera.summary()}


@command(SET_LIGHT)
def gen_set_light(call: Call, args: SetLight) -> Json:
    given = {name: value for name, value in fields_for(Light, args).items() if name in args.model_fields_set}
    with call.world.edit(f"set the light {args.name}") as edit:
        existing = edit.find(args.name)
        previous = existing.get(Light) if existing else None
        if existing and not previous:
            raise ToolError(
                "duplicate_name",
                f"{args.name!r} exists and is not a light. Choose another name; "
                "gen_modify_entity can then make the light its child.",
            )
        light = (previous or Light()).changed(**given)
        refuse_unused(args, _LIGHT_USERS, light.light_type)
        is_sun = light.light_type == "directional"
        entity = existing or Entity(args.name, Transform() if is_sun else Transform(position=_LAMP_POSITION))
        if args.position is not None:
            entity = replace(entity, transform=entity.transform.changed(position=args.position))
        # Moving a sun can only mean turning it, whereas a spot light that is moved keeps its aim.
        if args.direction is None and (previous is None or (is_sun and args.position is not None)):
            x, y, z = entity.transform.position
            at_origin = max(abs(x), abs(y), abs(z)) < 1e-6
            light = light.changed(direction=DEFAULT_SUN.direction if at_origin else (0 - x, 0 - y, 0 - z))
        edit.put(entity.having(light))
    return {"name": args.name, "created": previous is None, "position": entity.transform.position, **light.summary()}


@command(SET_ENVIRONMENT)
def gen_set_environment(call: Call, args: SetEnvironment) -> Json:
    with call.world.edit("set the environment") as edit:
        if given := fields_for(Environment, args):
            edit.set((edit.singleton(Environment) or Environment()).changed(**given))
    look = look_of(call.world)
    return {
        "background_color": look.background,
        "ambient_light": look.ambient_light,
        "ambient_color": look.ambient_color,
    }
