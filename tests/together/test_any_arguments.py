"""No arguments make a tool hit a bug, outlive its deadline or take its game down.

FUZZ_EXAMPLES and FUZZ_SEED make a longer or a different run.
"""

import os

import pytest

from gamemcp.testing import connect
from tests.support import eventually
from tests.together.arguments import examples
from tests.together.rigs import running_games

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))
SEED = int(os.environ.get("FUZZ_SEED", 0))
# Valid arguments may ask for an hour's wait. Such a call is cancelled, and must then end.
PATIENCE_SECONDS = 0.5 if EXAMPLES < 10 else 5
NAMES = {
    "bevy": ["cube", "ball", "guard", "*"],
    "brp": ["Player", "Crab", "Transform", "Health", "Score", "translation"],
    "gabs": ["north", "lantern"],
    "gmod": ["prop_physics", "sv_gravity", "Think", "return 1", "*"],
    "memory": ["MEMORY.md", "door", "memory"],
    "sbox": ["Drone", "arena", "Health"],
    "tts": ["-1", "White", "return 1", "BlockSquare"],
    "core": ["memory", "memory_search", "@"],
}
GRANTS = {"brp": ["brp.write"], "tts": ["tts.write", "tts.unsafe"], "sbox": ["sbox.write", "sbox.unsafe"]}
WORLD = [
    ("gen_spawn_primitive", {"name": "cube", "shape": "Cuboid"}),
    ("gen_spawn_primitive", {"name": "ball", "shape": "Sphere", "position": [3, 1, 0]}),
    ("gen_add_npc", {"name": "guard", "position": [0, 0, 3]}),
    ("gen_spawn_player", {}),
]


async def outcome(client, tool, arguments):
    job = await client.ok("games_call_tool", {"tool": tool, "arguments": arguments, "async": True})
    reply = await client.call("job_collect", job_id=job["job_id"], wait=PATIENCE_SECONDS)
    if isinstance(reply.value, dict) and reply.value.get("job_id") == job["job_id"]:
        assert (await client.ok("job_cancel", job_id=job["job_id"]))["status"] != "running", (tool, arguments)
    return reply


@pytest.mark.timeout(300 * EXAMPLES)
@pytest.mark.parametrize("plugin", NAMES)
async def test_generated_arguments_cause_no_internal_error(plugin, home, tmp_path):
    served = ["memory" if plugin == "core" else plugin]
    async with (
        running_games(tmp_path / "games", served) as (settings, probes),
        connect(home, only=served, settings=settings, allow=GRANTS.get(plugin, ())) as client,
    ):
        await client.ok(*probes[served[0]])
        await client.ok("games_tool_names")  # Fetches the live tools.
        engine = plugin == "bevy" and (await client.ok("games_status", gameId="bevy"))["pid"]
        bugs = []
        for entry in list(client.runtime.server.tools):
            if entry.game.host.name != plugin or entry.name == "tts_release_port":
                continue
            if engine:
                await client.runtime.game("bevy").engine.request("reset", timeout=300)
                for call in WORLD:
                    await client.ok(*call)
            for arguments in examples(entry.tool.input_schema, NAMES[plugin], EXAMPLES, SEED):
                reply = await outcome(client, entry.name, arguments)
                if reply.is_error and isinstance(reply.value, dict) and reply.value.get("code") == "internal_error":
                    bugs.append((entry.name, arguments, reply.value["message"]))
            if engine:
                await client.ok("gen_scene_info")
        assert not bugs, "\n".join(map(repr, bugs))

        async def answers():
            return not (await client.call(*probes[served[0]])).is_error

        await eventually(answers, 120)
        assert not engine or (await client.ok("games_status", gameId="bevy"))["pid"] == engine
