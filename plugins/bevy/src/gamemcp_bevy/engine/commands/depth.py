"""Depth pictures. The server has checked the path."""

import io

import numpy as np
from PIL import Image

from gamemcp import ToolError
from gamemcp.files import write_atomic
from gamemcp_bevy.engine.commands.inspection import rounded
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.formats.files import writing
from gamemcp_bevy.engine.geometry.cameras import VIEWPOINTS, current_camera, frame_bounds, reach, subject_bounds
from gamemcp_bevy.engine.geometry.depth import depth_of, visible_triangles
from gamemcp_bevy.engine.registry import Json, command, pictures
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.staging import Camera
from gamemcp_bevy.shared import requests


@command(requests.RENDER_DEPTH, background=True)
def render_depth(call: Call, args: requests.WriteDepth) -> Json:
    width, height = args.resolution
    with call.world.lock:
        camera = _camera(call.world, args)
        triangles = visible_triangles(call.world, camera)
    far = args.far_plane if "far_plane" in args.model_fields_set else max(args.far_plane, 2 * reach(camera))
    depth = depth_of(triangles, camera, width, height, args.near_plane)
    seen = depth <= far
    if not seen.any():
        message = f"Nothing is in view from {args.near_plane:g} to {far:g} m. Build something, or move the camera."
        raise ToolError("nothing_in_view", message, cause="state")
    metres = depth[seen]
    nearest, farthest = float(metres.min()), float(metres.max())
    levels = 255 - 254 * (metres - nearest) / max(farthest - nearest, 1e-3)
    if args.add_noise:
        levels += np.random.default_rng(0).standard_normal(len(levels))
    grey = np.zeros(depth.shape, np.uint8)
    grey[seen] = np.clip(np.rint(levels), 1, 255)
    png, path = io.BytesIO(), args.path
    Image.fromarray(grey).save(png, "PNG", compress_level=3)
    call.stop_if_cancelled()
    with writing(path):
        write_atomic(path, png.getvalue())
    return {
        "path": str(path),
        "width": width,
        "height": height,
        "depth_range": rounded((nearest, farthest)),
        "camera": {
            "position": rounded(camera.position),
            "look_at": rounded(camera.look_at),
            "fov_degrees": camera.fov_degrees,
        },
        **pictures(png.getvalue()),
    }


def _camera(world: World, args: requests.DepthView) -> Camera:
    aspect = args.resolution[0] / args.resolution[1]
    if args.camera_angle != "custom" and not (args.custom_position or args.custom_look_at):
        return frame_bounds(subject_bounds(world), VIEWPOINTS[args.camera_angle], aspect)
    own = current_camera(world, aspect)
    return own.changed(position=args.custom_position or own.position, look_at=args.custom_look_at or own.look_at)
