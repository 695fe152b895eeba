from gamemcp import Game, Tool
from gamemcp.testing import connect
from tests.core.test_discovery import plugin_of


class Launchable(Game):
    running = False

    async def start(self, ctx, profile=None):
        self.running = True
        return {"profile": profile}

    async def stop(self, ctx):
        self.running = False
        return {"forced": False}

    async def kill(self, ctx):
        return {"forced": True}

    async def connect(self, ctx):
        return {"connected": self.running}


async def test_lifecycle_calls_go_to_the_game_which_refuses_arguments_it_lacks(home):
    game = Launchable("pong")
    async with connect(home, plugins={"pong": plugin_of([game, Game("plain")])}) as client:
        error = await client.fails("games_start", gameId="pong", launchInputs={"seed": 1})
        assert (error["code"], game.running) == ("unsupported_argument", False)
        assert await client.ok("games.start", gameId="pong", profile="fast") == {"profile": "fast"}
        assert await client.ok("games_connect", gameId="pong", timeout=5) == {"connected": True}
        assert await client.ok("games_stop", gameId="pong") == {"forced": False}
        assert await client.ok("games_kill", gameId="pong") == {"forced": True}
        assert (await client.fails("games_start", gameId="plain"))["code"] == "start_unsupported"
        assert (await client.fails("games_connect", gameId="pong", timeout=0))["code"] == "timeout_out_of_range"


async def test_a_game_declares_its_own_start_arguments(home):
    class Racing(Game):
        async def start(self, _ctx, track_name: str = "oval", laps: int = 3):
            return [track_name, laps]

    async with connect(home, plugins={"race": plugin_of([Racing("race")])}) as client:
        assert list((await client.ok("games_show", gameId="race"))["startArguments"]) == ["trackName", "laps"]
        assert await client.ok("games_start", gameId="race", trackName="eight", laps="0") == ["eight", 0]
        assert (await client.fails("games_start", gameId="race", laps="many"))["code"] == "invalid_argument"
        assert "trackName, laps" in (await client.fails("games_start", gameId="race", profile="a"))["message"]


class Attentive(Game):
    supports_attention = True

    def __init__(self):
        tools = [
            Tool("get_status_diagnostic", "Its name alone earns it nothing.", lambda: "ran"),
            Tool("peek", "Tagged, so it is let through.", lambda: "ran", tags=["Diagnostic"]),
            Tool("look", "It only reads.", lambda: "ran", read_only=True),
        ]
        super().__init__("sim", tools=tools)
        self.item = {"attentionId": "a1", "blocking": True, "summary": "12 errors"}

    async def attention(self):
        return self.item

    async def acknowledge_attention(self, attention_id):
        self.item = None if attention_id == "a1" else self.item
        return {"acknowledged": self.item is None, "currentAttention": self.item}


async def test_attention_blocks_by_tag_and_not_by_name_until_acknowledged(home):
    async with connect(home, plugins={"sim": plugin_of([Attentive()])}) as client:
        error = await client.fails("sim_get_status_diagnostic")
        assert (error["code"], error["executed"]) == ("blocked_by_attention", False)
        assert await client.ok("sim_peek") == await client.ok("sim_look") == "ran"
        assert (await client.ok("games_get_attention"))["attention"]["summary"] == "12 errors"
        acknowledge = error["nextActions"][1]
        assert (await client.ok(acknowledge["tool"], acknowledge["arguments"]))["acknowledged"]
        assert await client.ok("sim_get_status_diagnostic") == "ran"
