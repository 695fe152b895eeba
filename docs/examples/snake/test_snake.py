from contextlib import asynccontextmanager

import gamemcp_snake

from gamemcp.testing import check_tools, connect


@asynccontextmanager
async def playing(home, **options):
    async with connect(home, plugins={"snake": gamemcp_snake}, **options) as client:
        try:
            await client.ok("games_start", gameId="snake")
            yield client
        finally:
            await client.ok("games_kill", gameId="snake")


async def test_the_tools_suit_every_client(tmp_path):
    await check_tools(tmp_path, "snake", hooks=gamemcp_snake)


async def test_eating_is_an_event(tmp_path):
    async with playing(tmp_path, allow=["snake.cheat"]) as client:
        await client.ok("snake_place_food", x=3, y=5)
        reply = await client.call("snake_move", direction="right")
        assert reply.value["score"] == 1
        assert [event["kind"] for event in reply.events] == ["ate"]


async def test_cheating_needs_a_grant(tmp_path):
    async with playing(tmp_path) as client:
        error = await client.fails("snake_place_food", x=3, y=5)
        assert error["command"] == "gamemcp allow snake.cheat"


async def test_autoplay_is_a_job(tmp_path):
    async with playing(tmp_path) as client:
        job = await client.ok("snake_autoplay", score=5)
        assert (await client.ok("job_collect", job_id=job["job_id"]))["score"] == 5


async def test_a_dead_snake_must_restart(tmp_path):
    async with playing(tmp_path) as client:
        assert not (await client.ok("snake_move", direction="left"))["alive"]
        assert "Restart" in (await client.fails("snake_move", direction="up"))["message"]
        await client.ok("snake_restart")
        assert (await client.ok("snake_look"))["alive"]
