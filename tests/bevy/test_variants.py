"""Files and text as other programs, systems and people write them give what the clean ones give."""

import json
import shutil
import unicodedata
from pathlib import Path

import pytest

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.loading import load_world
from gamemcp_bevy.engine.world import World
from tests.bevy.gltf_files import poster, puppet, red_over_blue, write
from tests.bevy.playing import choose, click, level, needs_physics, play

YARD = Path(__file__).parent / "stored" / "localgpt-yard"


def contents(file):
    return load_world(file, World().assets).contents


@pytest.mark.parametrize(
    "uri", ["my%20maps/brûlé.png", unicodedata.normalize("NFD", "my maps/brûlé.png"), "My Maps\\BRÛLÉ.PNG"]
)
def test_a_model_finds_its_image_in_any_letter_case_or_form_of_accents(tmp_path, uri):
    write(tmp_path / "clean" / "a.gltf", poster())
    (tmp_path / "my maps").mkdir()
    (tmp_path / "my maps" / "brûlé.png").write_bytes(red_over_blue())
    write(tmp_path / "a.gltf", poster() | {"images": [{"uri": uri}]})
    assert contents(tmp_path / "a.gltf") == contents(tmp_path / "clean" / "a.gltf")


def test_a_model_may_write_its_integers_with_a_point(tmp_path):
    write(tmp_path / "clean" / "a.gltf", puppet())
    write(tmp_path / "a.gltf", json.loads(json.dumps(puppet()), parse_int=float))
    assert contents(tmp_path / "a.gltf") == contents(tmp_path / "clean" / "a.gltf")


@pytest.mark.parametrize("line_end", ["\r", "\r\n"])
def test_a_ron_world_with_other_line_ends_and_a_region_in_capitals(tmp_path, line_end):
    shutil.copytree(YARD / "regions", tmp_path / "regions")
    text = (YARD / "world.ron").read_text("utf-8").replace("regions/garden", "Regions/Garden")
    (tmp_path / "world.ron").write_text(text, "utf-8-sig", newline=line_end)
    assert contents(tmp_path / "world.ron") == contents(YARD / "world.ron")


def test_an_empty_world_is_called_empty(tmp_path):
    (tmp_path / "world.json").write_text("\n")
    with pytest.raises(ToolError, match="it is empty"):
        contents(tmp_path / "world.json")


@needs_physics
async def test_a_choice_is_found_however_its_accents_and_spaces_were_typed(bevy):
    await level(bevy)
    await bevy.ok("gen_add_npc", name="host", position=[0, 0, -2])
    choices = [{"text": "Un thé"}, {"text": "Un café", "next_node_id": "pour"}]
    nodes = [{"id": "ask", "text": "Alors ?", "choices": choices}, {"id": "pour", "text": "Voilà."}]
    await bevy.ok("gen_set_npc_dialogue", npc_id="host", start_node="ask", nodes=nodes)
    result = await play(bevy, click("host"), choose("un\N{NO-BREAK SPACE}cafe\N{COMBINING ACUTE ACCENT}"))
    assert result["dialogue"]["text"] == "Voilà."
