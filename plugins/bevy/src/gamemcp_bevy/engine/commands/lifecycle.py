"""Commands that no tool is named after."""

import os

from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.link import PROTOCOL
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.shared import requests


@command(requests.HELLO)
def hello(call: Call) -> Json:
    return {"protocol": PROTOCOL}


@command(requests.STATUS)
def status(call: Call) -> Json:
    return {
        "pid": os.getpid(),
        "entity_count": len(call.world.entities),
        "unsaved": call.engine.session.is_unsaved,
        "world_folder": call.engine.world_folder,
        "window": call.view.window,
        "renderer": {
            "started": call.view.renderer_started,
            "updates": call.view.updates,
            "meshes_and_materials": call.view.asset_count,
        },
    }


@command(requests.RESET)
def reset(call: Call) -> Json:
    call.engine.reset()
    return status(call)
