"""Saving, reading and keyword search."""

import datetime
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamemcp.testing import check_tools, connect, spawn
from gamemcp_memory import chunks
from tests.memory.rig import rig
from tests.support import ROOT, run_cli


async def test_the_tools_fit_every_client(home):
    await check_tools(home, "memory")


async def test_notes_are_appended_in_localgpts_layout(serve, notes):
    today = datetime.date.today().isoformat()
    async with serve() as client:
        await client.ok("memory_save", content="Doors need keys.")
        await client.ok("memory_save", content="Clés à molette.")
        await client.ok("memory_log", content="Built a door.")
        assert "   3\tClés à molette." in await client.ok("memory_get", {"path": "MEMORY.md", "from": 3, "lines": 1})
    assert (notes / "MEMORY.md").read_text(encoding="utf-8") == "Doors need keys.\n\nClés à molette.\n"
    assert (notes / f"memory/{today}.md").read_text() == f"# {today}\n\nBuilt a door.\n"


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")], ids=["clean", "Windows"])
async def test_a_stored_workspace_is_searched_whole(serve, notes, start, newline):
    shutil.copytree(Path(__file__).with_name("stored"), notes, dirs_exist_ok=True)
    (notes / "skills/île").mkdir(parents=True)
    (notes / "skills/île/SKILL.MD").write_text("An island with palms.")
    for file in notes.rglob("*.md"):
        file.write_text(start + file.read_text(encoding="utf-8"), encoding="utf-8", newline=newline)
    async with serve() as client:
        assert (await client.ok("memory_search", query="drawbridges")).startswith("1. [MEMORY.md:1-3]")
        assert "[memory/2026-12-25.md:1-3]" in await client.ok("memory_search", query="jump")
        assert "Keyword search only" in (found := await client.ok("memory_search", query="palms"))
        assert "[skills/île/SKILL.MD:1-1]" in found
        assert "   1\t# Memory\n" in await client.ok("memory_get", path="MEMORY.md")


async def test_the_index_follows_outside_edits_and_is_rebuilt_when_damaged(serve, notes, home):
    file = notes / "ideas.md"
    async with serve() as client:
        for word, gone in [("wolves", "dragon"), ("dragon", "wolves")]:
            file.write_text(f"Add {word}.")
            assert "ideas.md" in await client.ok("memory_search", query=word)
            assert "No results" in await client.ok("memory_search", query=gone)
    (index,) = home.rglob("index-*.sqlite")
    index.write_bytes(b"not a database" * 1000)
    async with serve() as client:
        assert "ideas.md" in await client.ok("memory_search", query="dragon")
        file.unlink()
        assert "No results" in await client.ok("memory_search", query="dragon")


async def test_a_code_block_left_open_does_not_take_in_later_notes(serve, notes):
    async with serve() as client:
        for note in ("```lua\nprint(1)", "~~~\nclosed\n~~~", "Wolves howl."):
            await client.ok("memory_save", content=note)
        assert "[MEMORY.md:9-9]" in await client.ok("memory_search", query="wolves")
    assert (notes / "MEMORY.md").read_text().startswith("```lua\nprint(1)\n```\n\n~~~\nclosed\n~~~\n\n")


async def test_any_query_is_text(serve):
    async with serve() as client:
        await client.ok("memory_save", content="The door near the moat sticks.")
        for noise in ['"', "NEAR(", "*", "text:", "-", "AND OR NOT", "\0", "'; DROP TABLE words; --", "^{}", "門"]:
            assert "MEMORY.md" in await client.ok("memory_search", query=f"{noise} door")
            await client.ok("memory_search", query=noise)


async def test_paths_stay_in_the_workspace(serve, notes, tmp_path):
    (secret := tmp_path / "secret.md").write_text("hidden words")
    paths = ["../secret.md", "..\\secret.md", str(secret)]
    if sys.platform != "win32":
        (notes / "link.md").symlink_to(secret)
        paths.append("link.md")
    async with serve() as client:
        for path in paths:
            assert (await client.fails("memory_get", path=path))["code"] == "outside_workspace"
        assert "hidden words" not in await client.ok("memory_search", query="hidden")


async def test_a_utf16_file_is_named_and_left_alone(serve, notes):
    (notes / "MEMORY.md").write_text("Old notes", encoding="utf-16")
    async with serve() as client:
        assert (await client.fails("memory_save", content="New"))["code"] == "not_utf8"
        assert "MEMORY.md is UTF-16" in await client.ok("memory_search", query="old")
    assert (notes / "MEMORY.md").read_text(encoding="utf-16") == "Old notes"


async def test_two_servers_appending_lose_nothing(tmp_path, notes):
    async def write(name):
        async with spawn(tmp_path / name, "--only", "memory", "--set", f"memory.workspace={notes}") as client:
            for number in range(60):
                await client.ok("memory_save", content=f"{name}{number}-" + "x" * 9000)

    async with anyio.create_task_group() as group:
        group.start_soon(write, "a")
        group.start_soon(write, "b")
    wanted = [f"{name}{number}-" + "x" * 9000 for name in "ab" for number in range(60)]
    assert sorted((notes / "MEMORY.md").read_text().split()) == sorted(wanted)


APPEND_FOR_EVER = """
import itertools, resource, signal, sys
from pathlib import Path
from gamemcp_memory.workspace import Workspace
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
for number in itertools.count():
    Workspace(Path(sys.argv[1])).append("MEMORY.md", f"{number}-" + "x" * 999)
    print(number, flush=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files with setrlimit")
@pytest.mark.parametrize("ending", ["kill", "full disk"])
def test_every_acknowledged_note_survives(notes, ending):
    command = [sys.executable, "-c", APPEND_FOR_EVER, notes, "20500" if ending == "full disk" else "10000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as writer:
        acknowledged = [writer.stdout.readline() for _ in range(20)]
        if ending == "kill":
            writer.kill()
        acknowledged += writer.stdout.readlines()
        complaint = writer.stderr.read()
    stored = (notes / "MEMORY.md").read_text().split()
    assert stored[: len(acknowledged)] == [f"{int(number)}-" + "x" * 999 for number in acknowledged]
    if ending == "full disk":
        assert ("Nothing was added" in complaint, len(stored)) == (True, 20)


@given(st.lists(st.sampled_from(["word ", "é" * 150, "\n", "\n\n", "# Title\n", "```\n", "end."]), max_size=60))
def test_every_line_with_text_is_in_a_passage_of_bounded_size(parts):
    markdown = "".join(parts)
    passages = chunks.split(markdown)
    assert all(len(passage.text) <= chunks.CHUNK_CHARACTERS for passage in passages)
    for number, line in enumerate(markdown.split("\n"), 1):
        assert not line.strip() or any(passage.first_line <= number <= passage.last_line for passage in passages)


async def test_the_example_scenario_passes(home, tmp_path):
    async with rig(tmp_path) as running:
        settings = [f"--set={key}={value}" for key, value in running.settings.items()]
        done = run_cli(home, "run", ROOT / "docs/examples/scenarios/memory.toml", "--only", "memory", *settings)
    assert done.returncode == 0, done.stdout + done.stderr


async def test_the_example_scenario_fails_if_notes_are_not_kept(home, monkeypatch):
    steps = tomllib.loads((ROOT / "docs/examples/scenarios/memory.toml").read_text(encoding="utf-8"))["steps"]
    async with connect(home, only=["memory"], settings={"memory.embeddings": False}) as client:
        saving = (await client.runtime.server.tools.resolve("memory_save")).tool
        monkeypatch.setattr(saving, "is_async", False)
        monkeypatch.setattr(saving, "invoke", lambda *_: "Saved.")
        assert "expected true, got false" in (await client.fails("games_batch", steps=steps))["message"]


def test_setup_offers_localgpts_workspace_and_provider(home, notes, tmp_path):
    config = f"\ufeff[memory]\r\nworkspace = '{notes}'\r\n[tools.web_search]\r\nprovider = 'brave'\r\n"
    (tmp_path / "config.toml").write_bytes(f"{config}[tools.web_search.brave]\r\napi_key = '${{KEY}}'\r\n".encode())
    variables = {"LOCALGPT_CONFIG_DIR": str(tmp_path), "KEY": "k3y", "GAMEMCP_MEMORY_EMBEDDINGS": "false"}
    declined = run_cli(home, "setup", "memory", env=variables)
    assert (str(notes) in declined.stdout, (home / "config.toml").exists()) == (True, False)
    assert "k3y" not in run_cli(home, "setup", "memory", "--yes", env=variables).stdout
    report = run_cli(home, "doctor", "--only", "memory", env=variables).stdout
    assert f"Markdown files in {notes}" in report
    assert "brave has a key" in report
