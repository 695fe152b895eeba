"""Undo and redo."""

from itertools import islice

from gamemcp import ToolError
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.shared.tools.history import REDO, UNDO, UNDO_INFO

_STEPS_LISTED = 10


def history_state(world: World) -> Json:
    return {
        "undo_count": len(world.undo_steps),
        "redo_count": len(world.redo_steps),
        "entity_count": len(world.entities),
    }


@command(UNDO)
def gen_undo(call: Call) -> Json:
    step = call.world.undo()
    if step is None:
        raise ToolError("nothing_to_undo", "There is no edit left to undo.", cause="state")
    return {"undone": step.label, **history_state(call.world)}


@command(REDO)
def gen_redo(call: Call) -> Json:
    step = call.world.redo()
    if step is None:
        raise ToolError("nothing_to_redo", "Nothing has been undone since the last edit.", cause="state")
    return {"redone": step.label, **history_state(call.world)}


@command(UNDO_INFO)
def gen_undo_info(call: Call) -> Json:
    return {
        **history_state(call.world),
        "next_undo": [step.label for step in islice(reversed(call.world.undo_steps), _STEPS_LISTED)],
        "next_redo": [step.label for step in islice(reversed(call.world.redo_steps), _STEPS_LISTED)],
    }
