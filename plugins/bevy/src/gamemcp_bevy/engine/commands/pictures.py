"""Looking at the world."""

from gamemcp_bevy.engine.commands.inspection import rounded
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, command, pictures
from gamemcp_bevy.geometry.cameras import VIEWPOINTS, frame_bounds, subject_bounds
from gamemcp_bevy.tools.pictures import Screenshot
from gamemcp_bevy.view.shot import Shot


@command(background=True)
def gen_screenshot(call: Call, args: Screenshot) -> Json:
    camera = None
    if args.camera_angle != "current":
        with call.world.lock:
            camera = frame_bounds(subject_bounds(call.world), VIEWPOINTS[args.camera_angle], args.width / args.height)
    picture = call.view.shoot(Shot(args.width, args.height, camera, wait_frames=args.wait_frames))
    return {
        "width": args.width,
        "height": args.height,
        "camera": {
            "position": rounded(picture.camera.position),
            "look_at": rounded(picture.camera.look_at),
            "fov_degrees": picture.camera.fov_degrees,
        },
        **pictures(picture.png()),
    }
