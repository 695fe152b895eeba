"""What the default list and a typical task cost an assistant, in bytes of JSON and in GPT-2's tokens."""

import json

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from gamemcp.testing import connect
from tests.benchmarks.harness import Figure
from tests.support import TOOLS
from tests.together.catalogue import PLUGINS, offline_settings

# Build a ledge with a coin, by way of an unlisted tool, and see that it can be reached.
TASK = [
    ("games_status", {"gameId": "bevy"}),
    ("gen_spawn_primitive", {"name": "floor", "shape": "Cuboid", "position": [0, -0.5, 0], "scale": [20, 1, 20]}),
    ("gen_spawn_primitive", {"name": "coin", "shape": "Sphere", "position": [4, 1, 0], "color": "#ffcc00"}),
    ("games_tool_names", {"query": "show the score on screen"}),
    ("games_call_tool", {"tool": "gen_add_hud", "arguments": {"element_type": "score"}}),
    ("gen_add_collectible", {"entity_id": "coin"}),
    ("gen_spawn_player", {"position": [0, 1, 0]}),
    ("gen_playtest", {"steps": [{"action": "walk_to", "entity": "coin"}]}),
    ("gen_save_world", {"name": "ledge"}),
]


async def measure(folder):
    file = hf_hub_download("openai-community/gpt2", "tokenizer.json", local_dir=TOOLS / "gpt2", token=False)
    tokenizer = Tokenizer.from_file(file).compile()

    def tokens(text):
        return len(tokenizer.encode(text).ids)

    async def listing(client):
        tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await client.mcp.list_tools()).tools]
        return json.dumps(tools, separators=(",", ":"), ensure_ascii=False)

    async with connect(folder / "all", only=PLUGINS, settings=offline_settings(folder), tools="all") as client:
        everything = await listing(client)
    async with connect(folder / "bevy", only=["bevy"], settings={"bevy.headless": True}) as client:
        default = await listing(client)
        said = [json.dumps([*call, await client.ok(*call)], separators=(",", ":")) for call in TASK]
    return [
        Figure("The default list with Bevy, against the limit", len(default.encode()), 30_000, "bytes", at_most=1),
        Figure("That list, against every tool", tokens(default), tokens(everything), "tokens", at_most=0.25),
        Figure("A task of nine calls, against that list", sum(map(tokens, said)), tokens(default), "tokens", at_most=1),
    ]
