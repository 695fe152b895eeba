import subprocess
import sys

import gamemcp_snake
import pytest

from gamemcp.testing import check_tools, connect


@pytest.fixture
def port(request):
    command = [sys.executable, request.path.with_name("snake.py"), "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as game:
        yield int(game.stdout.readline().split()[-1])


def client_for(home, port, **options):
    return connect(home, plugins={"snake": gamemcp_snake}, settings={"snake.port": port}, **options)


async def test_the_tools_suit_every_client(tmp_path):
    await check_tools(tmp_path, "snake", hooks=gamemcp_snake)


async def test_eating_is_an_event(tmp_path, port):
    async with client_for(tmp_path, port, allow=["snake.cheat"]) as client:
        await client.ok("snake_place_food", x=3, y=5)
        reply = await client.call("snake_move", direction="right")
        assert reply.value["score"] == 1
        assert [event["kind"] for event in reply.events] == ["ate"]


async def test_cheating_needs_a_grant(tmp_path, port):
    async with client_for(tmp_path, port) as client:
        error = await client.fails("snake_place_food", x=3, y=5)
        assert error["command"] == "gamemcp allow snake.cheat"


async def test_autoplay_is_a_job(tmp_path, port):
    async with client_for(tmp_path, port) as client:
        job = await client.ok("snake_autoplay", score=5)
        assert (await client.ok("job_collect", job_id=job["job_id"]))["score"] == 5


async def test_a_dead_snake_must_restart(tmp_path, port):
    async with client_for(tmp_path, port) as client:
        assert not (await client.ok("snake_move", direction="left"))["alive"]
        assert "Restart" in (await client.fails("snake_move", direction="up"))["message"]
        await client.ok("snake_restart")
        assert (await client.ok("snake_look"))["alive"]
