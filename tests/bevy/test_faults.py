"""The engine is killed, stalled and garbled, and its disk refuses. What was acknowledged is still there."""

import json
import random
import sys
from dataclasses import replace
from pathlib import Path

import anyio
import psutil
import pytest

from gamemcp.sockets import serve_connections
from gamemcp_bevy.engine.formats.saves import read_save
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.journal import JOURNAL_FILE
from tests.bevy.gltf_files import poster, write
from tests.bevy.helpers import cube, document, engine_of, stored_world
from tests.bevy.processes import engine_process, has_ended
from tests.support import eventually

CALLS = 1_000
FAULTS = ["kill", "restart", "stall", "garble answers", "garble requests"]


class Wire:
    """Sits between the server and its engine, and spoils the next bytes in one direction when told to."""

    def __init__(self, bridge):
        self.spoil = None
        self.port = None
        self._locate = bridge.locate

    async def locate(self):
        self._engine = await self._locate()
        return replace(self._engine, port=self.port)

    async def relay(self, server):
        async def pump(source, sink, fault):
            async for data in source:
                if self.spoil == fault:
                    self.spoil, data = None, b"\xff{" + data[len(data) // 2 :]
                await sink.send(data)
            group.cancel_scope.cancel()

        try:
            engine = await anyio.connect_tcp("127.0.0.1", self._engine.port)
            async with engine, anyio.create_task_group() as group:
                group.start_soon(pump, server, engine, "garble requests")
                group.start_soon(pump, engine, server, "garble answers")
        except* (OSError, anyio.BrokenResourceError):
            pass


async def test_a_thousand_calls_through_kills_restarts_stalls_and_garbling(bevy, monkeypatch):
    chance, bridge = random.Random(11), engine_of(bevy)
    acknowledged, never_ran, failures = set(), set(), []

    async def spawn(number, seconds):
        name = f"block {number}"
        arguments = {"name": name, "shape": "Cuboid", "position": [number, 0, 0]}
        with anyio.fail_after(seconds + 30):
            reply = await bevy.call("games_call_tool", tool="gen_spawn_primitive", arguments=arguments, timeout=seconds)
        if not reply.is_error:
            assert (reply.value["spawned"]["name"], reply.value["spawned"]["position"][0]) == (name, number)
            acknowledged.add(name)
            return
        assert reply.value["code"] in ("connection_lost", "disconnected", "protocol_error", "timeout"), reply.text
        failures.append(reply.value["code"])
        if reply.value["executed"] is False:
            never_ran.add(name)

    async def burst(first, fault):
        process = await engine_process(bevy) if fault else None
        if fault == "stall":
            process.suspend()
        elif fault and fault.startswith("garble"):
            wire.spoil = fault
        async with anyio.create_task_group() as calls:
            for number in range(first, first + 10):
                calls.start_soon(spawn, number, 0.3 if fault == "stall" else 120)
            if fault in ("kill", "restart"):
                await eventually(lambda: bridge.in_flight or f"block {first}" in acknowledged)
                process.kill() if fault == "kill" else await bevy.ok("games_stop", gameId="bevy")
        if fault == "stall":
            process.resume()
        if fault:
            assert (await bevy.ok("gen_scene_info", limit=0))["entity_count"] >= len(acknowledged)

    await bridge.stop()
    wire = Wire(bridge)
    async with await anyio.create_tcp_listener(local_host="127.0.0.1") as listener, anyio.create_task_group() as group:
        wire.port = listener.extra(anyio.abc.SocketAttribute.local_port)
        group.start_soon(serve_connections, listener, wire.relay)
        monkeypatch.setattr(bridge, "locate", wire.locate)
        faults = dict(zip(chance.sample(range(0, CALLS, 10), 2 * len(FAULTS)), 2 * FAULTS, strict=True))
        for first in range(0, CALLS, 10):
            await burst(first, faults.get(first))
        await bridge.stop()
        group.cancel_scope.cancel()
    world = stored_world(bevy)
    assert acknowledged <= world.entities.keys() and never_ran.isdisjoint(world.entities)
    assert len(world.undo_steps) == len(world.entities) and len(acknowledged) >= CALLS - 10 * len(faults)
    assert {"timeout", "protocol_error", "connection_lost"} <= set(failures)


async def test_a_kill_while_saving_leaves_a_whole_world(bevy):
    chance = random.Random(2)
    await bevy.ok("gen_spawn_batch", entities=[{"name": str(number), "shape": "Sphere"} for number in range(300)])
    folder = Path((await bevy.ok("gen_save_world", name="busy"))["path"])
    saved = 300

    async def keep_saving(process):
        nonlocal saved
        for _ in range(20):
            count = (await bevy.call("gen_spawn_primitive", name=str(chance.random()), shape="Cone")).value
            if "code" in count or (await bevy.call("gen_save_world", name="busy")).is_error:
                return
            saved = count["entity_count"]
        process.kill()  # The moment was missed each time.

    def kill_on_sight_of(partial, process):
        while not has_ended(process):
            if any(folder.glob(partial)):
                return process.kill()
        return None

    for partial in (".world.json.new", ".world.previous.json.*.tmp", ".SKILL.md.*.tmp"):
        process = await engine_process(bevy)
        async with anyio.create_task_group() as group:
            group.start_soon(keep_saving, process)
            await anyio.to_thread.run_sync(kill_on_sight_of, partial, process)
            group.cancel_scope.cancel()
        assert (await bevy.ok("gen_scene_info", limit=0))["entity_count"] >= saved
        assert len(read_save(folder / "world.json", World().assets).entities) >= saved
        assert all(json.loads(file.read_bytes())["entities"] for file in folder.glob("world.previous.json"))
    await bevy.ok("gen_save_world", name="busy")
    assert sorted(file.name for file in folder.iterdir()) == [
        "SKILL.md",
        "history",
        "world.json",
        "world.previous.json",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process's files")
async def test_a_full_disk_refuses_and_loses_nothing(bevy, tmp_path):
    for name in "ab":
        await bevy.ok("gen_spawn_batch", entities=[{"name": f"{name}{n}", "shape": "Cone"} for n in range(20)])
        folder = Path((await bevy.ok("gen_save_world", name="full"))["path"])
    await cube(bevy)
    model, exported = write(tmp_path / "poster.gltf", poster()), await bevy.ok("gen_export_world")
    files = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    before, process = document(bevy), await engine_process(bevy)
    soft, hard = process.rlimit(psutil.RLIMIT_FSIZE)

    process.rlimit(psutil.RLIMIT_FSIZE, ((engine_of(bevy).folder / JOURNAL_FILE).stat().st_size + 20, hard))
    assert (await bevy.fails("gen_spawn_primitive", name="torn", shape="Cone"))["code"] == "journal_failed"
    process.rlimit(psutil.RLIMIT_FSIZE, (50, hard))
    assert (await bevy.fails("gen_load_gltf", path=model))["code"] == "journal_failed"
    assert (await bevy.fails("gen_undo"))["code"] == "journal_failed"
    assert (await bevy.fails("gen_save_world", name="full"))["code"] == "write_failed"
    assert exported["path"] in (await bevy.fails("gen_export_world"))["message"]
    process.rlimit(psutil.RLIMIT_FSIZE, (soft, hard))

    assert {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()} == files
    assert document(bevy) == before
    assert (await cube(bevy, "next"))["entity_count"] == len(document(bevy)["entities"]) == 42


async def test_the_engine_answers_nobody_without_its_token(bevy):
    process = await engine_process(bevy)
    [port] = [link.laddr.port for link in process.net_connections() if link.status == psutil.CONN_LISTEN]
    spawn = {"id": 1, "method": "gen_spawn_primitive", "params": {"name": "stranger", "shape": "Cone"}}
    for first in [spawn, {"id": 0, "method": "hello", "params": {"token": "wrong"}}]:
        async with await anyio.connect_tcp("127.0.0.1", port) as stream:
            await stream.send(json.dumps(first).encode() + b"\n")
            assert b"unauthorized" in b"".join([data async for data in stream])
    assert (await bevy.ok("gen_scene_info"))["entity_count"] == 0
