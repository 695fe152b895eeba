"""Looking at the world."""

from dataclasses import replace

from gamemcp import ToolError
from gamemcp_bevy.engine.annotations import annotate
from gamemcp_bevy.engine.commands.inspection import rounded
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.cameras import VIEWPOINTS, frame_bounds, subject_bounds
from gamemcp_bevy.engine.geometry.clips import resting_clips
from gamemcp_bevy.engine.geometry.mesh import srgb_to_linear
from gamemcp_bevy.engine.geometry.parts import drawn_keys
from gamemcp_bevy.engine.geometry.sightings import focus_on, sightings
from gamemcp_bevy.engine.geometry.solidity import family
from gamemcp_bevy.engine.registry import Json, command, pictures
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.view.shot import CLIP_SECONDS_KEY, NO_FOG_KEY, Picture, Shot
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Material, Shape
from gamemcp_bevy.engine.world.components.models import Model
from gamemcp_bevy.shared.tools.pictures import SCREENSHOT, Screenshot


def take_screenshot(call: Call, args: Screenshot) -> Picture:
    """With its angle and highlight, but no annotations. Call it without the world's lock."""
    world, aspect = call.world, args.width / args.height
    if args.highlight_entity:
        with world.lock:
            world.entity(args.highlight_entity)
    if args.animation_time is not None:
        with world.lock:
            if not any(resting_clips(entity) for entity, _ in world.having(Model)):
                raise ToolError(
                    "invalid_argument", "No model is playing a clip. Set one's animation with gen_modify_entity."
                )

    def retouch(frame: Frame) -> Frame:
        frame = replace(frame, entities=dict(frame.entities), extras=dict(frame.extras))
        subject = world.entities.get(args.highlight_entity or "")
        if subject and args.camera_angle == "entity_focus":
            frame.camera = focus_on(world, frame.entities, subject, aspect)
        elif viewpoint := VIEWPOINTS.get(args.camera_angle):
            frame.camera = frame_bounds(subject_bounds(world), viewpoint, aspect)
            frame.extras[NO_FOG_KEY] = True  # It would hide all of a world that is seen from so far.
        if args.animation_time is not None:
            frame.extras[CLIP_SECONDS_KEY] = args.animation_time
        if subject:
            _highlight(world, frame, subject, args.highlight_color)
        return frame

    return call.view.shoot(Shot(args.width, args.height, wait_frames=args.wait_frames, retouch=retouch))


def _highlight(world: World, frame: Frame, subject: Entity, color: tuple[float, ...]) -> None:
    if color[3] == 0:
        return
    glow = Material(color=color, emissive=tuple(0.5 * srgb_to_linear(color[:3])), metallic=0, roughness=1)
    members = [frame.entities.get(member.name, member) for member in family(world, subject)]
    drawn = [member for member in members if drawn_keys(member)]
    # A light or a sound has nothing to colour, so a ball stands in for it.
    for member in drawn or [members[0].having(Shape(kind="Sphere", dimensions={"radius": 0.25}))]:
        own = member.get(Material)
        frame.entities[member.name] = member.having(glow.changed(double_sided=own.double_sided if own else None))


@command(SCREENSHOT, background=True)
def gen_screenshot(call: Call, args: Screenshot) -> Json:
    picture = take_screenshot(call, args)
    result: Json = {
        "width": args.width,
        "height": args.height,
        "camera": {
            "position": rounded(picture.camera.position),
            "look_at": rounded(picture.camera.look_at),
            "fov_degrees": picture.camera.fov_degrees,
        },
    }
    if args.include_annotations:
        with call.world.lock:
            moved = picture.frame.entities
            seen = sightings(call.world, moved, picture.camera, args.width, args.height, args.highlight_entity)
            labelled = annotate(picture.image, seen)
        result["annotations"] = [{"name": name, "pixel": [round(x), round(y)]} for name, x, y in labelled]
    return result | pictures(picture.png())
