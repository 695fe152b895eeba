"""Reading config.json."""

import codecs
import contextlib
import json
import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamemcp import Game, files, hookimpl
from gamemcp_gabs.config import parsing, patterns
from gamemcp_gabs.config.model import Entry
from gamemcp_gabs.launch.plan import context_of, every_plan
from tests.gabs.helpers import GAME, PYTHON, next_tools

TEXT = {"description": "Text.", "type": "string", "args": ["${value}"]}
HOOK = {"command": "x"}


def parse(content):
    return parsing.check(parsing.read_document(content if isinstance(content, bytes) else json.dumps(content).encode()))


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"id": "other"}, "games.g.id: It must be the same as its key"),
        ({"launchMode": "Shell"}, "games.g.launchMode: Input should be 'DirectPath'"),
        ({"args": "-x"}, "games.g.args: Input should be a valid list"),
        ({"args": ["\0"]}, "NUL"),
        ({"target": "a", "TARGET": "b"}, "given twice"),
        ({"env": {"gabp_x": "1"}}, "'gabp_x' is not allowed"),
        ({"unsetEnv": ["A B"]}, "games.g.unsetEnv: 'A B' is not allowed"),
        ({"env": {"A": "1"}, "unsetEnv": ["A"]}, "in both"),
        ({"profiles": {"a": {}}}, "defaultProfile: It must name a profile: a."),
        ({"profiles": {"-a": {}}, "defaultProfile": "-a"}, "A name is up to 64"),
        ({"profiles": {"a": {"arg": []}}}, "games.g.profiles.a.arg: Unknown key. Did you mean 'args'?"),
        ({"profiles": {"a": {"workingDir": "here"}}, "defaultProfile": "a"}, "absolute"),
        ({"launchMode": "SteamAppId", "env": {"A": "1"}}, "SteamAppId cannot pass this"),
        ({"launchInputs": {"i": TEXT | {"args": ["x"]}}}, "must use ${value}"),
        ({"launchInputs": {"i": TEXT | {"type": "boolean"}}}, "a boolean must not"),
        ({"launchInputs": {"i": TEXT | {"args": []}}}, "needs args or env"),
        ({"launchInputs": {"i": TEXT | {"minimum": 1}}}, "minimum: It does not apply to a string"),
        ({"launchInputs": {"i": TEXT | {"type": "integer", "minimum": 2, "maximum": 1}}}, "above maximum"),
        ({"launchInputs": {"i": TEXT | {"pattern": "a)(b"}}}, "RE2"),
        ({"launchInputs": {"i": TEXT | {"pattern": "(?=a)"}}}, "RE2"),
        ({"launchInputs": {"i": TEXT | {"profiles": ["p"]}}}, "no profile 'p'"),
        ({"launchInputs": dict.fromkeys("ij", TEXT | {"env": {"A": "1"}})}, "i and j set A"),
        ({"lifecycle": {"stop": {"command": "./stop"}}}, "absolute path, or a name on PATH"),
        ({"lifecycle": {"stop": HOOK | {"args": ["${profile}"]}}}, "${profile} is unknown"),
        ({"lifecycle": {"stop": HOOK | {"runningExitCodes": [0]}}}, "Only a status hook"),
        ({"lifecycle": {"status": HOOK | {"timeoutSeconds": 61}}}, "60 at most"),
        ({"lifecycle": {"status": HOOK | {"runningExitCodes": [1]}}}, "both running and stopped"),
    ],
)
def test_a_bad_entry_is_named_by_its_path(entry, said):
    with pytest.raises(parsing.ConfigError) as caught:
        parse({"games": {"g": entry}})
    assert said in str(caught.value)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'{"games": {"a": {}, "a": {}}}', "'a' is given twice"),
        (b'{"games": {"a": {"target": "C:\\Games\\x.exe"}}}', "write each backslash twice"),
        (b'{\n"games": {},\n}', "line"),
        ('{"games": {"é": {}}}'.encode("cp1252"), "not UTF-8"),
        (b"[]", "must be a JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * (parsing.MAX_BYTES + 1), "larger than 4 MB"),
        ({"games": {str(number): {} for number in range(1001)}}, "more than 1000 games"),
        ({"games": {"../up": {}}}, "plain relative path"),
        ({"games": {"É": {}, "e\u0301": {}}}, "only in letter case or Unicode form"),
        ({"portRanges": {"customRanges": [{"min": 2, "max": 1}]}}, "min is above max"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_explained(content, said):
    with pytest.raises(parsing.ConfigError, match=said):
        parse(content)


def test_a_file_reads_the_same_however_it_was_saved_or_typed():
    clean = {"games": {"jeu": {"name": "Jeu vidéo", "launchMode": "SteamManaged", "target": "4000"}}}
    text = json.dumps(clean, indent=2, ensure_ascii=False)
    typed = {"Games": {"jeu": {"NAME": "Jeu vidéo", "launchmode": "steammanaged", "target": 4000, "args": None}}}
    for variant in (
        codecs.BOM_UTF8 + text.encode(),
        text.replace("\n", "\r\n\r\n").encode(),
        text.encode("utf-16"),
        typed,
    ):
        assert parse(variant).model_dump() == parse(clean).model_dump()


def test_defaults():
    plain, tuned = parse({"games": {"url": {"launchMode": "EpicAppId"}}}), parse({"timeouts": {"startup": {}}})
    url = plain.games["url"]
    assert (plain.start_seconds(url), tuned.start_seconds(url), plain.connect_seconds, plain.lease_seconds) == (
        60,
        10,
        60,
        30,
    )
    assert (plain.ports[0], plain.longest_tool_name, plain.names_originals) == (range(49152, 65536), 64, True)
    disabled = parse({"toolNormalization": {"maxToolNameLength": 20}})
    assert (disabled.longest_tool_name, disabled.names_originals) == (64, False)


def test_patterns_match_whole_values_as_re2_does_and_in_linear_time():
    assert [patterns.matches_whole(r"a|[\w-]+\Q.*\E", text) for text in ("a", "ab", "x-y.*", "é.*")] == [
        True,
        False,
        True,
        False,
    ]
    assert not patterns.matches_whole("(a+)+b", "a" * 60_000)


KEYS = st.sampled_from([*Entry.known_keys(), "status", "command", "type", "pattern", "a"])
SCALARS = st.none() | st.integers() | st.text(max_size=6) | st.sampled_from(["a", "string", "${value}"])
NODES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4))


@given(NODES, st.binary(max_size=30), st.text(alphabet="a\\()[]{}*+?|^$QEdw1,", max_size=8))
def test_anything_is_either_usable_or_refused_with_a_reason(entry, noise, pattern):
    for content in (
        {"games": {"g": entry}},
        noise,
        {"games": {"g": {"launchInputs": {"i": TEXT | {"pattern": pattern}}}}},
    ):
        with contextlib.suppress(parsing.ConfigError):
            for game_id, game in parse(content).games.items():
                assert all(context_of(game_id, game, plan.profile).digest for plan in every_plan(game_id, game))


@pytest.mark.anyio
async def test_edits_apply_at_once_and_a_bad_one_blocks_only_starts(site, client):
    assert await client.ok("games_list") == {"count": 0, "games": []}
    site.configure(top={"timeout": {}, "apiKey": "sesame"}, stopProcesName="typo")
    listing = await client.ok("games_list")
    revision = listing["currentConfigRevision"]
    assert (len(revision), listing["games"][0]["warningCount"]) == (len("sha256:") + 12, 1)
    assert "Did you mean 'timeouts'" in listing["configWarnings"][0]
    assert len(listing["configWarnings"]) == 1
    assert "Did you mean 'stopProcessName'" in (await client.ok("games_show", gameId=PYTHON))["validationWarnings"][0]
    await client.ok("games_start", GAME)

    site.config_file.write_text("{")
    status = await client.ok("games_status", GAME)
    assert (status["status"], status["activeConfigRevision"], "line 1" in status["configError"]) == (
        "connected",
        revision,
        True,
    )
    assert await client.ok("demo_test_echo", a=1) == {"a": 1}
    assert (await client.ok("games_stop", GAME))["code"] == "terminated"
    async with site.server() as later:
        for server in (client, later):
            failure = await server.fails("games_start", GAME)
            assert (failure["code"], failure["causeClass"], next_tools(failure)) == (
                "config_invalid",
                "config",
                ["show"],
            )
            assert (await server.ok("games_show", GAME))["game"]["target"] == PYTHON

    site.write({"demo": site.entry(), "new": {"launchMode": "SteamAppId", "target": "1", "env": {"A": "1"}}})
    assert (await client.fails("games_start", gameId="new"))["code"] == "launch_mode_incompatible"
    site.configure(name="Mended")
    listing = await client.ok("games_list")
    assert ([game["name"] for game in listing["games"]], "configError" in listing) == (["Mended"], False)


@pytest.mark.anyio
async def test_a_trailing_comma_is_named_by_its_line_even_with_no_game_known(site, client):
    site.config_file.write_text('{"games": {\n"demo": {\n"target": "game",\n\n}}}')
    message = (await client.fails("games_start", GAME))["message"]
    assert (str(site.config_file) in message, "line 3, column 17: a trailing comma" in message) == (True, True), message


@pytest.mark.anyio
async def test_an_edit_is_seen_whether_or_not_the_timestamp_can_be_trusted(site, client, monkeypatch):
    for settled in (False, True):
        monkeypatch.setattr(files.Stamp, "settled", settled)
        for name in ("cc", "ddd") if settled else ("a", "b"):
            site.configure(name=name)
            for _ in range(2):
                assert (await client.ok("games_list"))["games"][0]["name"] == name


@pytest.mark.anyio
async def test_an_id_that_a_plugin_has_is_reported(site):
    chess = types.ModuleType("chess")
    chess.gamemcp_games = hookimpl(lambda: [Game("chess")])
    site.write({"chess": site.entry(), "mods/Éa:1": site.entry()})
    async with site.server(plugins={"chess": chess}) as client:
        (problem,) = (await client.ok("games_list"))["problems"]
        assert (problem["subject"], "chess plugin has that id" in problem["problem"]) == (
            "game chess of plugin gabs",
            True,
        )
        await client.ok("games_start", gameId="mods/Éa:1")
        site.write({})
        assert (await client.ok("games_kill", gameId="mods/Éa:1"))["claimRemoved"]
