"""A game that dies, stalls and garbles, and parsers that are fed anything."""

import contextlib
import json
import random
from collections import Counter

import anyio
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamemcp import ToolError
from gamemcp_gmod.console_log import read_log
from gamemcp_gmod.realm_tools import manifest_changes
from gamemcp_gmod.results import as_result, checked
from tests.gmod.engine.game import MANGLES
from tests.gmod.standin import running

CALLS, AT_ONCE = 1000, 25
DEADLINE = 1
CODES = ("timeout", "interrupted", "not_connected", "bad_answer", "reply_too_large")
FAULTS = ["kill", "kill", "stall", "stall", "changelevel gm_flatgrass", "mcp_reload", *MANGLES]
TEXT = st.text(st.characters(exclude_categories=["Cs"]))
SCALARS = st.booleans() | st.integers(-(2**53), 2**53) | st.floats(allow_nan=False, allow_infinity=False)


def documents(keys=TEXT, texts=TEXT):
    """Objects hold no null, since a Lua table cannot."""

    def containers(inner):
        return st.lists(inner | st.none()) | st.dictionaries(keys, inner)

    return st.recursive(SCALARS | texts, containers, max_leaves=20)


@pytest.mark.thorough
async def test_a_thousand_calls_through_kills_stalls_and_garbage(game_dir, serve):
    rng = random.Random(4)
    rounds = CALLS // AT_ONCE
    faults = dict(zip(rng.sample(range(rounds), len(FAULTS)), FAULTS, strict=True))
    outcomes = {}
    with running(game_dir, "-dedicated") as engine:
        async with serve() as client:

            async def mutate(number, timeout):
                # The log outlives the Lua state, so it counts every run.
                arguments = {"code": f"print('ran {number}') return {number}"}
                with anyio.fail_after(timeout + 30):
                    reply = await client.call(
                        "games_call_tool", tool="lua_run_sv", arguments=arguments, timeout=timeout
                    )
                if reply.is_error:
                    assert reply.value["code"] in CODES, reply.text
                else:
                    assert reply.value["result"] == number
                outcomes[number] = reply.value["executed"] if reply.is_error else True

            for turn in range(rounds):
                fault = faults.get(turn)
                numbers = range(turn * AT_ONCE, (turn + 1) * AT_ONCE)
                if fault in MANGLES:
                    engine.order("mangle", fault)
                async with anyio.create_task_group() as tasks:
                    for number in numbers:
                        tasks.start_soon(mutate, number, DEADLINE if fault else 30)
                    await anyio.sleep(rng.uniform(0, 0.02))
                    if fault == "kill":
                        engine.kill()
                    elif fault == "stall":
                        psutil.Process(engine.process.pid).suspend()
                    elif fault and fault not in MANGLES:
                        engine.console(fault)
                if fault == "kill":
                    engine.start()
                elif fault == "stall":
                    psutil.Process(engine.process.pid).resume()
                if fault:
                    engine.order("mangle", None)
                    engine.wait_until_loaded()
                    await client.ok("game_state_sv")
                else:
                    assert all(outcomes[number] is True for number in numbers)
        runs = Counter(int(line[4:]) for line in engine.log.splitlines() if line.startswith("ran "))
    allowed = {True: {1}, False: {0}, "unknown": {0, 1}}
    assert [number for number in range(CALLS) if runs[number] not in allowed[outcomes[number]]] == []
    assert "unknown" in outcomes.values()


def test_the_addons_json_agrees_with_pythons(game_dir):
    with running(game_dir, "-dedicated", "-tick", "0.001") as engine:

        def through_lua(text):
            literal = "".join(f"\\{byte}" for byte in text.encode())
            answer = engine.lua(f"local j = MCP.internal.json local v = j.Decode('{literal}') return v and j.Encode(v)")
            return answer and json.loads(answer, parse_int=float)

        @settings(max_examples=60)
        @given(
            st.lists(documents()), st.booleans(), st.integers(0), st.sampled_from(['"', "\\", ",", "]", "{", "e", ""])
        )
        def check(document, ascii_only, position, damage):
            text = json.dumps(document, ensure_ascii=ascii_only, indent=ascii_only or None)
            assert through_lua(text) == document
            position %= len(text)
            through_lua(text[:position] + damage + text[position + 1 :])

        check()
        for broken in ["", "[1,]", '{"a" 1}', "[1] 2", '["\\x"]', "[1e999]", "[nan]", "{1:2}", "[" * 5000 + "]" * 5000]:
            assert through_lua(broken) is None


KEYS = "functions id schema properties type timeout requires description ok error code content data path text image"
WORDS = st.sampled_from(KEYS.split())


@given(st.dictionaries(WORDS, documents(WORDS, WORDS | TEXT)))
def test_any_manifest_entry_or_answer_is_taken_or_refused(tmp_path, entry):
    live, _ = manifest_changes("server", {"functions": [entry, entry | {"id": "a"}, 1]})
    assert all(tool.input_schema["type"] == "object" and 0 < tool.timeout <= 60 for tool in live)
    for answer in (entry, entry | {"ok": True, "content": [entry | {"type": "image"}]}):
        with contextlib.suppress(ToolError):
            assert as_result(checked(answer), tmp_path, attach_picture=True).value


@given(st.lists(st.sampled_from([b"\n", b"\r\n", b"\0", b" ", b"[ERROR]", b"\xff"]) | st.binary()), st.integers(0, 99))
def test_any_log_is_read_within_its_limit(tmp_path, pieces, since):
    (path := tmp_path / "console.log").write_bytes(content := b"".join(pieces))
    result = read_log(path, since, 3, "", None)
    assert len(result["lines"]) <= 3
    assert result["cursor"] <= len(content)
    assert not any("\0" in line or "\n" in line for line in result["lines"])
