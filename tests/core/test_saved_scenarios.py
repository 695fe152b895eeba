"""A saved scenario checks something, stands alone, and cleans up after itself."""

import shutil
import tomllib
from pathlib import Path

import anyio
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gamemcp import Game, Tool
from gamemcp._builtin.scenarios.runner import run_step
from gamemcp._cli.scenarios.reading import read_scenario
from gamemcp.testing import connect
from tests.core import chess, maze
from tests.core.test_discovery import plugin_of
from tests.support import run_cli


@pytest.fixture
def variables(tmp_path):
    return chess.installed(tmp_path / "site", maze=Path(maze.__file__).read_text(encoding="utf-8"))


def steps_of(saved):
    return tomllib.loads(Path(saved["path"]).read_text(encoding="utf-8"))["steps"]


async def test_a_won_game_passes_on_another_machine_until_its_level_breaks(serve, home, variables, tmp_path):
    (level := home / "workspace" / "levels" / "river.txt").parent.mkdir(parents=True)
    level.write_text("bridge")
    async with serve(plugins={"maze": maze}) as client:
        await client.ok("maze_give", item="boots")
        await client.ok("maze_load", path=str(level))
        runner = (await client.ok("maze_spawn"))["runner"]["id"]
        await client.ok("maze_note", text="no part of the game")
        wait = {"tool": "maze_tick", "until": {"ticks > `10`": True}, "interval": 0.01}
        await client.ok("games_batch", steps=[wait])
        assert await client.ok("maze_play", runner=runner) == {"won": True, "runner": runner}
        saved = await client.ok("games_save_scenario", path="tests/river", last=4)
    assert steps_of(saved) == [
        {"tool": "maze_restore", "arguments": {"path": "river.files/items.txt"}},
        {"tool": "maze_load", "arguments": {"path": "levels/river.txt"}},
        {"tool": "maze_spawn", "id": "maze_spawn"},
        wait,
        {"tool": "maze_play", "arguments": {"runner": {"$from": "maze_spawn.runner.id"}}, "expect": {"won": True}},
    ]
    assert (saved["checks"], saved["savedBeside"], "warning" in saved) == (2, ["levels", "river.files"], False)
    folder = Path(shutil.move(Path(saved["path"]).parent, tmp_path / "in ci"))
    done = run_cli(tmp_path / "empty home", "run", folder, "--only", "maze", env=variables)
    assert done.returncode == 0, done.stdout + done.stderr
    (folder / "levels" / "river.txt").write_text("water")
    done = run_cli(tmp_path / "empty home", "run", folder, "--only", "maze", env=variables)
    assert (done.returncode, "won: expected true, got false" in done.stdout) == (1, True)


async def test_a_scenario_with_nothing_to_check_says_so(serve):
    async with serve() as client:
        await client.ok("chess_echo", text="a")
        assert "checks no result" in (await client.ok("games_save_scenario", path="a"))["warning"]


async def test_waits_and_the_references_of_batches_are_kept(serve):
    def batch(text):
        first = {"tool": "echo", "arguments": {"text": text}, "id": "first"}
        return [first, {"tool": "echo", "arguments": {"text": {"$from": "first.text"}}, "expect": {"text": text}}]

    async with serve() as client:
        await client.ok("games_batch", steps=batch("a"))
        await client.ok("games_batch", steps=batch("b"))
        await client.ok("chess_say", text="mate")
        await client.ok("games_events", gameId="chess")
        await client.ok("games_events", gameId="chess", match="mate", wait=5, cursor=0)
        saved = await client.ok("games_save_scenario", path="all")
        assert steps_of(saved)[1]["arguments"] == {"text": {"$from": "first.text"}}
        assert steps_of(saved)[-1] == {
            "tool": "games_events",
            "arguments": {"gameId": "chess", "match": "mate", "wait": 5},
            "expect": {"length(events) > `0`": True},
        }
        cut = await client.ok("games_save_scenario", path="cut", last=3)
        assert steps_of(cut)[0]["arguments"] == {"text": "b"}
        for scenario in (saved, cut):
            await client.ok("games_batch", steps=steps_of(scenario))


KEYS = st.text(max_size=6) | st.sampled_from(["$from", "$env", "id", "C:\n"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4))
@example({"content": "Q:\nWhere is the key"})
@example({"a": 'say "C:\there" D:\\new', "b": {"$from": "`\\`" * 2000}, "c": "\x7f\x1b\r\n'''\"\"\""})
def test_whatever_is_saved_replays_with_equal_arguments(tmp_path_factory, arguments):
    received = []

    async def take(_ctx, given):
        received.append(given)

    async def save_and_replay():
        game = Game("any", tools=[Tool("take", "Takes anything.", take, arguments={})])
        async with connect(tmp_path_factory.mktemp("home"), plugins={"any": plugin_of([game])}) as client:
            await client.ok("any_take", arguments)
            (step,) = read_scenario(Path((await client.ok("games_save_scenario", path="a"))["path"])).steps
            await run_step(step, lambda name, given, timeout: client.runtime.call(name, given), {})

    anyio.run(save_and_replay)
    assert received == [arguments, arguments]


FAILING = """
name = "<i>Crossing</i>"
[[steps]]
tool = "games_start"
arguments.gameId = "maze"
[[steps]]
tool = "chess_say"
arguments = { text = "<script>alert(1)</script>", kind = "error" }
[[steps]]
tool = "chess_photo"
arguments.side = 48
expect.side = 48
[[steps]]
tool = "games_call_tool"
arguments = { tool = "chess_misbehave", arguments.how = "refuse", async = true }
[[steps]]
tool = "maze_tick"
[[teardown]]
tool = "chess_echo"
arguments.text = "<b>tidy</b>"
expect.text = "other"
[[teardown]]
tool = "maze_tick"
"""


@pytest.mark.parametrize("was_running", [False, True])
def test_a_failed_job_fails_the_run_which_tears_down_and_reports(home, variables, tmp_path, was_running):
    (file := tmp_path / "a.toml").write_text(FAILING)
    running, report = tmp_path / "running", tmp_path / "report.html"
    if was_running:
        running.touch()
    flags = ["--only", "chess,maze", "--report", report]
    done = run_cli(home, "run", file, *flags, env=variables | {"MAZE_RUNNING": str(running)})
    marks = [line.split()[0] for line in done.stdout.splitlines() if line[4:5].isdigit()]
    assert (done.returncode, "".join(marks)) == (1, "✓✓✓✗-✗✓"), done.stdout + done.stderr
    assert "Its job failed with illegal_move" in done.stdout
    assert running.exists() == was_running
    page = report.read_text(encoding="utf-8")
    assert not any(markup in page for markup in ("<script", "<i>", "<b>tidy"))
    for shown in (
        "error: &lt;script&gt;",
        'src="data:image/png;base64,',
        "<td>&quot;other&quot;<td>&quot;&lt;b&gt;tidy",
    ):
        assert shown in page


def test_a_report_does_not_replace_the_users_page(home, tmp_path):
    (page := tmp_path / "index.html").write_text("mine")
    (file := tmp_path / "a.toml").write_text("[[steps]]\ntool = 'games_list'")
    done = run_cli(home, "run", file, "--only", "", "--report", page)
    assert (done.returncode, page.read_text()) == (2, "mine")


def test_a_junit_report_does_not_replace_a_scenario(home, tmp_path):
    text = 'version = 1\n[[steps]]\ntool = "games_list"\n'
    for name in ("a.toml", "b.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
    done = run_cli(home, "run", "--only", "", "--junit", tmp_path / "a.toml", tmp_path / "b.toml")
    assert (done.returncode, "is not such a report" in done.stderr) == (2, True)
    assert (tmp_path / "a.toml").read_text(encoding="utf-8") == text
