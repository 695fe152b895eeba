"""Frames, envelopes and GABP's own schemas and vectors."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamemcp_gabp import _wire as wire
from gamemcp_gabs.protocol.results import MAX_NESTING, as_result, is_too_deep
from tests.gabs.helpers import GAME
from tests.gabs.schemas import validate_exchange
from tests.support import shared_data

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)
MESSAGES = st.lists(st.dictionaries(st.text(max_size=5), VALUES, max_size=3), min_size=1, max_size=4)
CUTS = st.lists(st.integers(0, 400), max_size=12)


def read(data, cuts=()):
    """The messages, and then the error or whether a frame is unfinished."""
    reader, messages = wire.FrameReader(), []
    try:
        for start, end in itertools.pairwise([0, *sorted(cuts), None]):
            for message in reader.feed(data[start:end]):
                messages.append(message)
    except wire.FrameError as error:
        return messages, str(error)
    return messages, reader.mid_frame


@given(MESSAGES, CUTS)
def test_frames_survive_any_splitting(messages, cuts):
    data = b"".join(map(wire.encode_frame, messages))
    assert data.isascii()
    assert read(data, cuts) == (messages, False)


@given(MESSAGES, st.randoms(use_true_random=False), CUTS)
def test_frames_whose_headers_and_bodies_were_written_in_any_order_are_untangled(messages, dice, cuts):
    writers = [list(wire.encode_frame(message).partition(b"\r\n\r\n")) for message in messages]
    writers = [[header + gap, body] for header, gap, body in writers]
    data, written = b"", []
    while any(writers):
        data += (piece := dice.choice([writer for writer in writers if writer]).pop(0))
        written += [json.loads(piece)] if piece.startswith(b"{") else []
    assert read(data, cuts) == (written, False)


@given(MESSAGES, st.data())
def test_a_cut_frame_is_never_delivered(messages, data):
    frames = list(map(wire.encode_frame, messages))
    kept = data.draw(st.integers(1, len(frames[-1]) - 1))
    assert read(b"".join(frames[:-1]) + frames[-1][:kept]) == (messages[:-1], True)


@given(MESSAGES, st.integers(0, 200), st.integers(0, 5), st.binary(max_size=20), CUTS)
def test_damage_spares_earlier_frames_and_reads_the_same_however_it_is_split(messages, place, lost, garbage, cuts):
    first, *rest = map(wire.encode_frame, messages)
    tail = b"".join(rest)
    data = first + tail[:place] + garbage + tail[place + lost :]
    (whole, ending), (split, split_ending) = read(data), read(data, cuts)
    assert whole[0] == messages[0]
    assert (whole, type(ending)) == (split, type(split_ending))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"Content-Length: -5\r\n\r\n", "not a positive number"),
        (b"Content-Length: 0\r\n\r\n", "not a positive number"),
        (b"Content-Length: 1e3\r\n\r\n", "not a positive number"),
        (b"Content-Length: 99999999999999999999\r\n\r\n", "above the limit of 64 MB"),
        (b"Content-Type: application/json\r\n\r\n{}", "without a Content-Length"),
        (b"Content-Length: 2\r\nContent-Length: 3\r\n\r\n{}", "two Content-Lengths"),
        (b'{"v":"gabp/1"}\n', "not a frame header"),
        (b"X" * 5000, "more than 4096 bytes"),
        (b"Content-Length: 2\r\n\r\n[]", "not a JSON object"),
        (b"Content-Length: 2\r\n\r\n\xff\xfd", "not JSON"),
        pytest.param(b"Content-Length: 2\r\n\r\n" * 300, "headers without a body", id="headers"),
        pytest.param(b"Content-Length: 200000\r\n\r\n" + b"[" * 200_000, "not JSON", id="deep"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_bad_frames_are_named(data, said):
    assert said in read(data)[1]


def test_headers_are_read_in_any_case_and_lengths_in_bytes():
    body = '{"a":"é"}'.encode()
    assert read(b"\r\ncontent-type: x\r\ncontent-LENGTH:10\r\n\r\n" + body + b"\n") == ([{"a": "é"}], False)


def test_the_17_conformance_vectors_are_classified():
    vectors = list(shared_data("gabp/conformance/1.0").rglob("*.json"))
    verdicts = {path: "invalid" if wire.departure(json.loads(path.read_bytes())) else "valid" for path in vectors}
    assert len(vectors) == 17
    assert verdicts == {path: path.parent.name for path in vectors}


@given(st.dictionaries(st.sampled_from(["method", "params", "channel", "seq", "payload", "result", "error"]), VALUES))
def test_any_envelope_gets_a_verdict_and_any_answer_a_result(fields):
    for kind in ("request", "response", "event", "other"):
        assert isinstance(wire.departure(wire.envelope(kind, **fields)), str | None)
    assert as_result(json.loads(json.dumps(fields))).value == fields


def test_the_nesting_limit_is_exact():
    assert [is_too_deep(json.loads("[" * depth + "]" * depth)) for depth in (MAX_NESTING, MAX_NESTING + 1)] == [
        False,
        True,
    ]


@pytest.mark.anyio
async def test_all_that_the_client_sends_is_valid(site, client):
    site.configure("--record")
    await client.ok("games_start", GAME)
    await client.ok("demo_test_greet", name="Zoë")
    await client.ok("games_ack_attention", attentionId="a1")
    await client.fails("games_ack_attention", attentionId="")
    await client.fails("games_call_tool", GAME, tool="Not/A Name")
    for uri in ("resources/gabp/game/map", "game-state"):
        await client.mcp.read_resource(f"gab://demo/{uri}")
    requests = site.lines("received")
    assert len({request["method"] for request in requests}) == 9
    for request in requests:
        validate_exchange(request, request["method"], "request")
