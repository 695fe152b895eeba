import io
import json

import anyio
from PIL import Image

from gamemcp.testing import FakeGame


async def test_a_long_result_is_a_preview_whose_parts_make_the_whole(serve):
    text = 'é"\n' * 2000
    async with serve(settings={"max_result_bytes": 2048}) as client:
        reply = await client.call("chess_echo", text=text)
        assert reply.value["truncated"] is True
        assert len(reply.text.encode()) <= 2048
        parts, offset = [], 0
        while offset is not None:
            part = await client.ok("games_read_result", handle=reply.value["handle"], offset=offset)
            parts.append(part["text"])
            offset = part["nextOffset"]
        assert json.loads("".join(parts)) == {"text": text}
        assert await client.ok("games_read_result", handle=reply.value["handle"], query="length(text)") == {
            "value": 6000
        }
        assert (await client.fails("games_read_result", handle=reply.value["handle"], query="["))[
            "code"
        ] == "invalid_query"
        assert (await client.fails("games_read_result", handle="gone"))["code"] == "result_not_found"


async def test_a_picture_is_an_image_block_shrunk_to_fit_a_megabyte(serve):
    async with serve() as client:
        small = await client.call("games_call_tool", tool="photo", arguments={"side": 16})
        assert (small.media[0].mime_type, small.structured) == ("image/png", None)
        large = await client.mcp.call_tool("chess_photo", {"side": 1500})
        assert len(large.model_dump_json()) < 1_000_000
        assert Image.open(io.BytesIO((await client.call("chess_photo", side=1500)).media[0].data)).width > 500


async def test_events_ride_once_on_the_next_result_errors_first(serve):
    async with serve() as client:
        events = client.runtime.game("chess").events
        events.emit("error", "boom")
        reply = await client.call("chess_say", text="chatter", times=500)
        assert reply.events[0]["text"] == "boom"
        assert reply.events[-1]["text"] == "chatter 499"
        assert len(reply.events) + reply.dropped == 501
        assert (await client.call("chess_echo", text="a")).events == []


async def test_games_events_reads_by_cursor_and_counts_what_was_lost(serve):
    async with serve() as client:
        await client.ok("chess_say", text="line", times=2100)
        first = await client.ok("games_events", gameId="chess", limit=3)
        assert (first["dropped"], first["more"], first["events"][0]["text"]) == (100, True, "line 100")
        second = await client.ok("games_events", gameId="chess", cursor=first["cursor"], limit=1)
        assert second["events"][0]["text"] == "line 103"


async def test_games_events_waits_for_a_match(serve):
    async with serve() as client, anyio.create_task_group() as group:

        async def later():
            await anyio.sleep(0.1)
            await client.ok("chess_say", text="Checkmate")
            await client.ok("chess_say", text="Checkmate", kind="end")

        group.start_soon(later)
        found = await client.ok("games_events", gameId="chess", kind="end", match="checkMATE", wait=30)
        assert [event["kind"] for event in found["events"]] == ["end"]


async def test_an_error_printed_every_frame_is_one_event_with_a_count(serve):
    async with serve() as client:
        events = client.runtime.game("chess").events
        events.emit("error", "the first cause")
        for frame in range(3000):
            events.emit("error", "nil value", line=3, frame=frame)
            events.emit("error", "nil value", line=9, frame=frame)
            events.emit("print", "tick")
        reply = await client.call("chess_echo", text="a")
        errors = [(event["text"], event.get("count")) for event in reply.events if event["kind"] == "error"]
        assert errors == [("the first cause", None), ("nil value", 3000), ("nil value", 3000)]
        assert [event.get("count") for event in reply.events if event["text"] == "tick"] == [None] * 4 + [2996]
        cursor = events.cursor
        events.emit("error", "nil value", line=3)
        again = await client.ok("games_events", gameId="chess", cursor=cursor)
        assert ([event["count"] for event in again["events"]], again["dropped"]) == ([3001], 0)


async def test_the_default_limit_is_what_clients_pass_whole(serve):
    async with serve() as client:
        assert await client.ok("chess_echo", text="a" * 31_900) == {"text": "a" * 31_900}
        cut = await client.ok("chess_echo", text="a" * 32_000)
        assert (cut["truncated"], cut["nextActions"][0]["tool"]) == (True, "games_read_result")


async def test_structured_content_holds_no_number_that_javascript_would_round(serve):
    nested = json.loads("[" * 150 + "]" * 150)
    methods = {"who": lambda: {"ids": [76561198000000001, 2**53 - 1]}, "deep": lambda: nested}
    async with FakeGame(methods) as game, serve(settings={"chess.port": game.port}) as client:
        reply = await client.call("games_call_tool", tool="ask", arguments={"method": "who"})
        assert reply.value == {"ids": [76561198000000001, 2**53 - 1]}
        assert reply.structured == {"ids": ["76561198000000001", 2**53 - 1]}
        assert await client.ok("games_call_tool", tool="ask", arguments={"method": "deep"}) == nested
