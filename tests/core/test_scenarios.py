import itertools
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gamemcp.testing import FakeGame
from tests.support import run_cli


def echo(text, **more):
    return {"tool": "chess_echo", "arguments": {"text": text}, **more}


async def test_a_step_uses_an_earlier_result_and_pictures_come_along(serve):
    steps = [
        echo("ab", id="first"),
        echo({"$from": "first.text"}, expect={"text": {"$from": "first.text"}, "length(text)": 2.0}),
        {"tool": "chess_misbehave", "arguments": {"how": "refuse"}, "expect_error": "illegal_move"},
        {"tool": "photo", "arguments": {"side": 4}},
    ]
    async with serve() as client:
        reply = await client.call("games_batch", steps=steps)
    assert (reply.is_error, reply.value["ran"], len(reply.media)) == (False, 4, 1)
    assert reply.value["steps"][1]["result"] == {"text": "ab"}


@pytest.mark.parametrize(
    ("step", "said", "calls"),
    [
        (echo("a", expect={"text": "b"}), 'text: expected "b", got "a"', 1),
        (echo("a", expect={"length(text)": True}), "expected true, got 1", 1),
        (echo("a", expect_error="timeout"), "Expected the error timeout, but it succeeded", 1),
        (echo({"$from": "nobody.text"}), "found nothing", 0),
        ({"tool": "script", "arguments": {"code": "x"}, "until": {"@": "ran x"}}, "gamemcp allow chess.unsafe", 1),
        ({"tool": "think", "arguments": {"seconds": 50}, "timeout": 0.05, "until": {"move": "e4"}}, "timeout", 1),
    ],
)
async def test_a_failure_says_which_steps_ran(serve, step, said, calls):
    async with serve() as client:
        error = await client.fails("games_batch", steps=[echo("a"), step, echo("c")])
        assert (error["code"], error["ran"]) == ("step_failed", 1 + calls)
        assert said in error["message"]
        rows = [(row["status"], row["calls"]) for row in error["steps"]]
        assert rows == [("passed", 1), ("failed", calls), ("skipped", 0)]
        error = await client.fails("games_batch", steps=[step, echo("c")], keep_going=True)
        assert error["steps"][1]["status"] == "passed"


@pytest.mark.parametrize(
    "steps",
    [
        [echo("a", expect={"text ==": 1})],
        [echo({"$from": "a", "b": 1})],
        [echo("a", interval=1)],
        [echo("a", id="x"), echo("b", id="x")],
        [echo("a")] * 1000,
    ],
)
async def test_a_bad_step_is_refused_before_any_runs(serve, steps):
    async with serve() as client:
        reply = await client.call("games_batch", steps=[{"tool": "say", "arguments": {"text": "ran"}}, *steps])
        assert (reply.value["code"], reply.events) == ("invalid_argument", [])


async def test_a_step_repeats_until_its_condition_holds(serve):
    ticks = itertools.count(1)
    async with FakeGame({"tick": lambda: next(ticks)}) as game, serve(settings={"chess.port": game.port}) as client:
        step = {"tool": "ask", "arguments": {"method": "tick"}, "until": {"@ >= `3`": True}, "interval": 0.01}
        assert (await client.ok("games_batch", steps=[step]))["steps"][0]["calls"] == 3
        never = step | {"until": {"@": 0}, "timeout": 2, "interval": 1.5}
        assert "did not come true in 2 s" in (await client.fails("games_batch", steps=[never]))["message"]


async def test_nesting_is_limited(serve):
    step = echo("a")
    for _ in range(9):
        step = {"tool": "games_batch", "arguments": {"steps": [step]}}
    async with serve() as client:
        assert "nested_too_deep" in (await client.fails("games_batch", steps=[step]))["message"]


async def test_a_reproduced_bug_becomes_a_test_that_passes_once_it_is_fixed(serve, home, installed, tmp_path):
    odd = {"none": None, "$from": "a`b", "text": 'C:\\new "é"\n\x1b', "big": 2**63 - 1, "list": [None, {"a": 1.5}]}
    state = {"winner": "nobody"}
    methods = {"move": lambda **_: "moved", "state": lambda: state}
    async with FakeGame(methods) as game, serve(settings={"chess.port": game.port}) as client:
        assert (await client.fails("games_save_scenario", path="bug"))["code"] == "nothing_to_save"
        await client.ok("games_call_tool", tool="ask", arguments={"method": "move", "params": {"odd": odd, "no": None}})
        await client.fails("chess_ask", methdo="typo")
        await client.ok("games_tool_names")
        await client.ok("chess_ask", method="state")
        saved = await client.ok("games_save_scenario", path="tests/bug", expect={"winner": "white"})
        assert saved["steps"] == ["chess_ask", "chess_ask"]
        assert (await client.fails("games_save_scenario", path="tests/bug.toml"))["code"] == "file_exists"
        assert (await client.fails("games_save_scenario", path=str(tmp_path / "a")))["capability"] == "core.write"
        options = ["--only", "chess", "--set", f"chess.port={game.port}", "--junit", tmp_path / "report.xml"]

        def replay():
            return run_cli(home, "run", Path(saved["path"]).parent, *options, env=installed)

        failed = await client.runtime.host("chess").in_thread(replay)
        assert (failed.returncode, 'winner: expected "white", got "nobody"' in failed.stdout) == (1, True)
        report = ElementTree.parse(tmp_path / "report.xml").getroot()
        assert (report.get("tests"), report.get("failures")) == ("2", "1")
        assert "nobody" in report.find("testsuite/testcase[2]/failure").text
        assert game.requests[2] == game.requests[0]
        state["winner"] = "white"
        assert (await client.runtime.host("chess").in_thread(replay)).returncode == 0


async def test_failures_can_be_saved_as_expected(serve):
    async with serve() as client:
        await client.ok("chess_echo", text="a")
        await client.fails("chess_misbehave", how="refuse")
        await client.ok("games_save_scenario", path="a")
        saved = await client.ok("games_save_scenario", path="a", last=1, keep_errors=True, overwrite=True)
    steps = tomllib.loads(Path(saved["path"]).read_text(encoding="utf-8"))["steps"]
    assert steps == [{"tool": "chess_misbehave", "arguments": {"how": "refuse"}, "expect_error": "illegal_move"}]


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        ("\ufeff\r\n[[steps]]\r\ntool = 'echo'\r\narguments.text = 'é'\r\nexpect.text = 'é'\r\n", 0, "1 passed"),
        ('[[steps]]\ntool = "save"\narguments.path = "C:\\Users\\a"', 2, "line 3: inside double quotes"),
        ("[[steps]]\ntool = 'echo'\nexpcet = {}", 2, "Did you mean 'expect'"),
        ("allow = ['chess.unsafe']\n[[steps]]\ntool = 'script'", 2, "Unknown key 'allow'"),
        ("version = 3", 2, "has version 3"),
    ],
    ids=["windows", "backslash", "misspelt", "grant", "newer"],
)
def test_files_as_users_write_them(home, installed, tmp_path, text, status, said):
    (tmp_path / "é a.toml").write_bytes(text.encode())
    done = run_cli(home, "run", tmp_path / "é a.toml", "--only", "chess", env=installed)
    assert done.returncode == status
    assert said in done.stdout + done.stderr
