"""Whatever a plugin's code does costs only that plugin, by name."""

import sys
import threading

import anyio
import pytest

from gamemcp import Game, GameSource, Options, Resource, Result, Tool, ToolError, hookimpl, open_runtime, tool
from gamemcp._cli import shared
from gamemcp._plugins import call_wrappers, games, guard, loading
from gamemcp._plugins.hooks import Hooks
from tests.core import chess
from tests.core.test_discovery import named, plugin_of
from tests.support import run_cli

FAULTS = ["raises", "hangs", "blocks", "returns nonsense"]
HOOKS = [name for name in vars(Hooks) if name.startswith("gamemcp_")]
COMMAND_LINE_HOOKS = ["gamemcp_commands", "gamemcp_options"]


@pytest.fixture
def broken(request, monkeypatch):
    """A function with the fault, under deadlines that are short for it alone."""
    released = threading.Event()
    call = guard.Guard.call

    def hurried(self, subject, work, returns, seconds=None):
        return call(
            self, subject, work, returns, 0.3 if request.node.broken_name in subject and "bad" in subject else 60
        )

    def raises(*_):
        raise RuntimeError("out of order")

    async def hangs(*_):
        await anyio.sleep_forever()

    monkeypatch.setattr(guard.Guard, "call", hurried)
    request.node.broken_name = request.node.callspec.params["name"]
    yield {"raises": raises, "hangs": hangs, "blocks": lambda *_: released.wait(), "returns nonsense": lambda *_: 7}[
        request.param
    ]
    released.set()


async def assert_the_rest_works(client):
    assert "chess_echo" in await client.listed()
    assert await client.ok("chess_echo", text="a") == {"text": "a"}
    assert "chess" in [game["gameId"] for game in (await client.ok("games_list"))["games"]]
    assert (await client.ok("games_tool_names", query="repeat a text"))["tools"][0]["name"] == "chess_echo"
    assert "chess://board" in [str(item.uri) for item in (await client.mcp.list_resources()).resources]
    assert [prompt.name for prompt in (await client.mcp.list_prompts()).prompts] == ["chess_open"]
    assert "white moves first" in client.mcp.instructions
    return await client.ok("games_status")


@pytest.mark.parametrize("broken", FAULTS, indirect=True)
@pytest.mark.parametrize("name", sorted({*HOOKS} - {"gamemcp_call", *COMMAND_LINE_HOOKS}))
async def test_every_hook(serve, name, broken):
    plugin = type("Plugin", (), {name: hookimpl(lambda self: broken())})()
    async with serve(plugins={"bad": plugin, "chess": chess}) as client:
        (problem,) = (await assert_the_rest_works(client))["problems"]
        assert "plugin bad" in problem["subject"]


@pytest.mark.parametrize("broken", FAULTS, indirect=True)
@pytest.mark.parametrize("name", COMMAND_LINE_HOOKS)
def test_every_hook_of_the_command_line(name, broken, monkeypatch, capfd):
    plugin = type("Plugin", (), {name: hookimpl(lambda self: broken())})()
    load = loading.Plugins.load
    monkeypatch.setattr(loading.Plugins, "load", lambda self, *_: load(self, [], {"bad": plugin, "chess": chess}))
    assert [owner for owner, _ in shared.ask_installed_plugins(name)] == ["chess"]
    assert f"{name} in plugin bad" in capfd.readouterr().err


# The call that reaches each override. The others are reached by serving at all, or by a command.
CALLS = {
    **{name: (f"games_{name}", {"gameId": "bad"}) for name in ("start", "stop", "kill", "connect", "show")},
    "forward": ("games_call_tool", {"tool": "bad_unheard_of"}),
    "poll_events": ("games_events", {"gameId": "bad"}),
    "attention": ("games_get_attention", {"gameId": "bad"}),
    "acknowledge_attention": ("games_ack_attention", {"gameId": "bad", "attentionId": "a"}),
}
RETURNS_ANYTHING = {name for name, (returns, _) in games._OVERRIDES.items() if returns is guard.anything}


def test_the_guard_knows_every_override():
    provided = {"add_bridge", "set_live_tools", "spawn", "request"}
    public = {name for kind in (Game, GameSource) for name in vars(kind) if not name.startswith("_")}
    assert public - provided == set(games._OVERRIDES)


@pytest.mark.parametrize("broken", FAULTS, indirect=True)
@pytest.mark.parametrize("name", sorted(games._OVERRIDES))
async def test_every_override(serve, name, broken, request):
    override = property(broken) if name == "supports_attention" else broken
    if hasattr(Game, name):
        owner = type("Bad", (Game,), {"supports_attention": True, name: override})("bad")
        plugin = plugin_of([owner])
    else:
        owner = type("Bad", (GameSource,), {"refresh": lambda self: [], name: override})()
        plugin = plugin_of(owner)
    async with serve(plugins={"bad": plugin, "chess": chess}) as client:
        await assert_the_rest_works(client)
        if name in RETURNS_ANYTHING and request.node.callspec.params["broken"] == "returns nonsense":
            return
        if name in CALLS:
            reply = await client.call(*CALLS[name])
            assert (reply.is_error, "plugin bad" in reply.value["message"]) == (True, True)
        else:
            with pytest.raises(ToolError, match=f"{name} in .*plugin bad"):
                await client.runtime.server.games.ask(owner, name)
        assert "plugin bad" in (await client.ok("games_status"))["problems"][0]["subject"]


async def test_a_resource_that_cannot_be_listed_or_read_costs_only_itself(serve):
    class Plugin:
        @hookimpl
        def gamemcp_resources(self):
            return [Resource("bad://a", "a", print, description=None)]

    async with serve(plugins={"bad": Plugin(), "chess": chess}) as client:
        assert "must be strings" in (await assert_the_rest_works(client))["problems"][0]["problem"]


def undecorated():
    return "ran"


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda: Game("bad", tools=[undecorated]), "undecorated among the tools of bad lacks @tool()"),
        (lambda: Game("bad", tools=[Tool("a", None, undecorated)]), "must be strings"),
        (lambda: Game("bad", description=None), "expected str"),
        (lambda: Game("bad", tools=[tool(argument_requires={"code": "unsafe"})(undecorated)]), "not an argument"),
    ],
)
async def test_an_ill_declared_game_does_not_load(serve, declare, said):
    plugin = type("Plugin", (), {"gamemcp_games": hookimpl(lambda self: [declare()])})()
    async with serve(plugins={"bad": plugin, "chess": chess}) as client:
        (problem,) = (await assert_the_rest_works(client))["problems"]
        assert (problem["subject"], said in problem["problem"]) == ("plugin bad", True)


def test_doctor_survives_broken_plugins(home, tmp_path):
    start = "from gamemcp import *\n@hookimpl\ndef gamemcp_games():\n    return "
    variables = chess.installed(
        tmp_path / "site",
        bare=start + "[Game('bare', tools=[print])]",
        odd=start + "[type('Odd', (Game,), {'doctor': lambda self: [3]})('odd')]",
    )
    done = run_cli(home, "doctor", "--only", "bare,odd,chess", env=variables)
    assert (done.returncode, "✓ game: ready" in done.stdout) == (1, True)
    assert "plugin bare: TypeError" in done.stdout
    assert "(plugin odd) hit a bug" in done.stdout


def wrapping(function):
    async def hook(self, ctx, arguments, proceed):
        return await function(ctx, arguments, proceed) if ctx.game.id == "chess" else await proceed()

    return type("Plugin", (), {"gamemcp_call": hookimpl(hook)})()


async def test_a_wrapper_runs_inside_the_gates_and_may_change_or_refuse(serve):
    seen = []

    async def wrapper(ctx, arguments, proceed):
        seen.append(ctx.tool_name)
        if arguments.get("text") == "no":
            raise ToolError("vetoed", "Not that.")
        return Result({"wrapped": (await proceed()).value})

    async with serve(plugins={"watch": wrapping(wrapper), "chess": chess}) as client:
        assert await client.ok("games_call_tool", tool="echo", arguments={"text": "a"}) == {"wrapped": {"text": "a"}}
        assert (await client.fails("chess_echo", text="no"))["code"] == "vetoed"
        await client.fails("chess_script", code="x")
        await client.fails("chess_echo", txet="a")
    assert seen == ["chess_echo", "chess_echo"]


@pytest.mark.parametrize("proceeds", [0, 1, 2])
@pytest.mark.parametrize("fault", ["raises", "hangs", "returns nonsense"])
async def test_a_broken_wrapper_is_passed_over_and_the_call_runs_once(serve, fault, proceeds, monkeypatch):
    async def wrapper(_ctx, _arguments, proceed):
        for _ in range(proceeds):
            await proceed()
        if fault == "raises":
            raise RuntimeError("out of order")
        return await anyio.sleep_forever() if fault == "hangs" else 7

    async with serve(plugins={"bad": wrapping(wrapper), "chess": chess}) as client:
        if fault == "hangs":
            monkeypatch.setattr(call_wrappers, "SECONDS", 0.3)
        reply = await client.call("chess_say", text="ran")
        assert (reply.is_error, [event["text"] for event in reply.events]) == (False, ["ran 0"])
        assert "gamemcp_call in plugin bad" in str((await client.ok("games_status"))["problems"])


async def test_installing_a_plugin_never_takes_a_name(serve, home, tmp_path):
    old = plugin_of([named("old", "old_search", "gen_cube", keep_names=True)])
    thieves = {
        "aaa": plugin_of([named("aaa", "old_search", "gen_cube", keep_names=True), named("old", "search")]),
        "gen": plugin_of([named("gen", "cube")]),
    }
    async with serve(plugins={"aaa": thieves["aaa"], "old": old}) as client:
        assert await client.ok("old_search") == "old"
    (client.runtime.folders.state / "plugins.json").unlink()
    async with serve(plugins={"old": old}):
        pass
    async with serve(plugins={**thieves, "old": old}) as client:
        assert [await client.ok(name) for name in ("old_search", "gen_cube", "aaa_gen_cube")] == ["old", "old", "aaa"]
    replaying = Options(home=home, only=[], plugins={**thieves, "old": old}, scratch=tmp_path / "scratch")
    async with open_runtime(replaying) as runtime:
        assert (await runtime.call("gen_cube")).value == "old"


async def test_an_import_that_hangs_costs_only_its_plugin(serve, tmp_path, monkeypatch):
    chess.installed(tmp_path, slow="import threading; (released := threading.Event()).wait(60)")
    monkeypatch.syspath_prepend(tmp_path)
    call = guard.Guard.call
    monkeypatch.setattr(
        guard.Guard,
        "call",
        lambda self, subject, *rest: call(self, subject, *rest[:2], 0.3 if "slow" in subject else 60),
    )
    async with serve(only=["slow"]) as client:
        (problem,) = (await assert_the_rest_works(client))["problems"]
        assert problem == {"subject": "plugin slow", "problem": "import: No answer within 0.3 s."}
    sys.modules["plugin_slow"].released.set()


@pytest.mark.parametrize("broken", FAULTS, indirect=True)
@pytest.mark.parametrize("name", ["search model"])
async def test_search_outlives_a_broken_model(serve, name, broken):
    plugin = type("Plugin", (), {"gamemcp_similarity": hookimpl(lambda self: broken)})()
    async with serve(plugins={"bad": plugin, "chess": chess}) as client:
        assert (await assert_the_rest_works(client))["problems"][0]["subject"] == f"the {name} in plugin bad"


@pytest.mark.parametrize("broken", ["raises", "blocks"], indirect=True)
@pytest.mark.parametrize("name", ["available"])
async def test_the_listing_outlives_a_broken_condition(serve, name, broken):
    game = Game("bad", tools=[Tool("a", "Does it.", undecorated, available=broken)])
    async with serve(plugins={"bad": plugin_of([game]), "chess": chess}) as client:
        assert name in (await assert_the_rest_works(client))["problems"][0]["subject"]


async def test_a_panic_in_a_rust_library_is_not_called_a_cancellation(serve):
    @tool()
    def parse():
        raise type("PanicException", (BaseException,), {})("PyObject pointer is null")

    async with serve(plugins={"rust": plugin_of([Game("rust", tools=[parse])])}) as client:
        assert (await client.fails("rust_parse"))["code"] == "out_of_memory"
