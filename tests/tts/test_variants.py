"""Source files as users save them."""

import json
from pathlib import Path

from tests.tts.helpers import write

SOURCES = {
    "Global.-1.lua": '-- Zoë\nrequire("rules")\n#include helpers\n',
    "rules.lua": "-- The rules.\nlimit = 21\n",
    "helpers.lua": "-- Helpers.\nscore = 0\n",
    "Global.-1.xml": '<Panel>\n  <Include src="score"/>\n</Panel>\n',
    "score.xml": "<Text>\n0\n</Text>\n",
}


async def test_every_kind_of_line_end_builds_the_same_save(serve, game, tmp_path):
    game.stop()
    write(tmp_path, {"empty.json": json.dumps({"LuaScript": "", "XmlUI": "", "ObjectStates": []})})
    saves = set()
    async with serve(allow=["tts.unsafe"]) as client:
        for name, line_end in {"lf": "\n", "crlf": "\r\n", "cr": "\r"}.items():
            write(tmp_path / name, {file: text.replace("\n", line_end).encode() for file, text in SOURCES.items()})
            arguments = {"path": str(tmp_path / "empty.json"), "folder": str(tmp_path / name), "output": f"{name}.json"}
            saves.add(Path((await client.ok("tts_save_build", arguments))["output"]).read_bytes())
    (save,) = saves
    assert "-- The rules.\nlimit = 21\n" in json.loads(save)["LuaScript"]
