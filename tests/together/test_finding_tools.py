import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from gamemcp.testing import connect
from tests.together.catalogue import PLUGINS, offline_settings


@pytest.mark.parametrize(("file", "least"), [("requests.toml", 54), ("requests_held_out.toml", 42)])
async def test_requests_find_their_tool_in_the_top_five(home, tmp_path, file, least):
    requests = tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))
    missed = {}
    async with connect(home, only=PLUGINS, settings=offline_settings(tmp_path)) as client:
        for request, wanted in requests.items():
            found = [tool["name"] for tool in (await client.ok("games_tool_names", query=request, limit=5))["tools"]]
            if not any(fnmatchcase(name, wanted) for name in found):
                missed[request] = found
    print(f"{file}: found {len(requests) - len(missed)} of {len(requests)}. Missed:", *missed.items(), sep="\n")
    assert len(requests) == 60
    assert len(requests) - len(missed) >= least
