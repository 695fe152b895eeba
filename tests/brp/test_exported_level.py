"""A world that the Bevy sandbox exported, in the real Rust example."""

import pytest

from gamemcp.testing import connect
from tests.brp.rig import REAL, running_game
from tests.support import eventually


@pytest.mark.skipif(not REAL, reason=".ci/bevy-game runs this on real Bevy")
async def test_real_bevy_loads_an_export_and_reads_the_key_of_its_door(serve, tmp_path):
    async with connect(tmp_path / "author", only=["bevy"], settings={"bevy.headless": True}) as author:
        spec = await author.ok("gen_plan_layout", prompt="a dungeon with 2 rooms", size=[20, 60], seed=1)
        await author.ok("gen_apply_blockout", spec=spec)
        await author.ok("gen_populate_region", region_id="*")
        await author.ok("gen_spawn_player")
        await author.ok("gen_spawn_primitive", name="Gate", shape="Cuboid")
        await author.ok("gen_add_door", entity_id="Gate", requires_key="clé en laiton")
        level = (await author.ok("gen_export_gltf", path="mon niveau.glb"))["path"]
    with running_game(tmp_path, "--level", level) as game:
        async with serve(game.settings, allow=()) as client:

            async def locked():
                return (await client.ok("brp_query", components=["Lock"], name="Gate"))["entities"]

            (gate,) = await eventually(locked)
    assert gate["components"]["Lock"] == {"key": "clé en laiton"}
