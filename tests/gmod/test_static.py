"""The addon's source, also on branches that no test takes."""

import json
import lzma
import re
import shutil
import subprocess

import pytest

from gamemcp_gmod.addon_install import addon_files
from tests.gmod.engine.realm import api, signature
from tests.gmod.standin import running
from tests.support import ROOT, need, shared_data

OWN_GLOBALS = {"MCP", "MCPWatch"}
# Real, but neither functions nor constants, which are all that the list holds of a library.
UNLISTED = {
    "_G",
    "net",
    "string",
    "timer",
    "ENT",
    "SWEP",
    "TOOL",
    "EFFECT",
    "GLuaTest",
    "math.huge",
    "math.pi",
    "net.Receivers",
}
STRINGS_AND_COMMENTS = re.compile(r"""--.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
# A method must exist on one of the classes that the addon handles.
CLASSES = "Player Vector Angle PhysObj ConVar CUserCmd ProjectedTexture ITexture Panel Weapon".split()
NOT_ENTITIES = {"panel": "Panel", "child": "Panel", "convar": "ConVar", "projector": "ProjectedTexture"}
RECEIVERS = NOT_ENTITIES | {"body": "PhysObj", "command": "CUserCmd", "frame": "ITexture", "subject": "Player"}


@pytest.fixture
def luacheck():
    return need(shutil.which("luacheck"), "luacheck")


def realms_by_line(name, lines):
    """A file's prefix gives its realms. `if SERVER`, `SERVER and` and their like narrow them, by line or by block."""
    blocks = [(-1, {"sv_": "s", "cl_": "c"}.get(name.rpartition("/")[2][:3], "sc"))]
    for line in lines:
        indent = len(line) - len(line.lstrip())
        while line.strip() and indent <= blocks[-1][0]:
            blocks.pop()
        guards = set(re.findall(r"\b(SERVER|CLIENT) (?:and|then)\b", line))
        realms = guards.pop()[0].lower() if len(guards) == 1 else blocks[-1][1]
        if re.match(r"\s*if (SERVER|CLIENT)\b.*then$", line):
            blocks.append((indent, realms))
        yield realms


def realms_of_global(name):
    if name in UNLISTED or name in api()["globals"]:
        return "sc"
    for family in api()["enums"].values():
        if name in family["values"]:
            return family["realm"] or "sc"
    return realms_of(None, name)


def realms_of(owner, name):
    found = signature(owner, name)
    return (found[0] or "sc") if found else ""


def unknown_names(luacheck, sources, folder):
    for number, text in enumerate(sources.values()):
        (folder / str(number)).write_text(text, encoding="utf-8")
    # With no standard library declared, luacheck reports every use of a global.
    command = [luacheck, *map(str, range(len(sources))), "--no-config", "--std=none", "--only=11", "--formatter=plain"]
    report = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    own_methods = set(
        re.findall(r"^function (?:MCP|Take|Recorder)[.:](\w+)", "\n".join(sources.values()), re.MULTILINE)
    )
    for number, (name, text) in enumerate(sources.items()):
        lines = text.splitlines()
        realms = list(realms_by_line(name, lines))
        uses = []
        for row, column in re.findall(rf"^{number}:(\d+):(\d+):", report, re.MULTILINE):
            used = re.match(r"[a-z]\w*\.\w+|\w+", lines[int(row) - 1][int(column) - 1 :])[0]
            if used not in OWN_GLOBALS:
                uses.append((int(row), used, realms_of_global(used)))
        for row, line in enumerate(lines, 1):
            for receiver, method in re.findall(r"(\w*):(\w+)\(", STRINGS_AND_COMMENTS.sub("", line)):
                classes = [RECEIVERS[receiver]] if receiver in RECEIVERS else CLASSES
                if receiver == "entity":
                    classes = ["Player"]
                if method not in own_methods:
                    uses.append((row, method, "".join(realms_of(owner, method) for owner in classes)))
            for event in re.findall(r'hook\.(?:Add|Remove)\(\s*"(?!GLuaTest_)(\w+)"', line):
                uses.append((row, event, api()["hooks"]["GM"].get(event, {}).get("realm", "")))
        yield from (f"{name}:{row} {used}" for row, used, exists_in in uses if set(realms[row - 1]) - set(exists_in))


def test_every_engine_name_exists_in_the_realm_that_uses_it(luacheck, tmp_path):
    shared_data("gmod-api.json")
    sources = {name: content.decode() for name, content in addon_files().items() if "definitions" not in name}
    sources["sh_mistakes.lua"] = """if SERVER then
    ents.Create(ScrW())
end
local function unused(subject) return util.Nope(), ents.Create(), subject:Kick(), subject:Fly(), NO_SUCH end
hook.Add("HUDPaint", "a", unused)"""
    mistakes = ["2 ScrW", "4 util.Nope", "4 ents.Create", "4 NO_SUCH", "4 Kick", "4 Fly", "5 HUDPaint"]
    assert list(unknown_names(luacheck, sources, tmp_path)) == [f"sh_mistakes.lua:{each}" for each in mistakes]


def test_the_linter_is_content(luacheck):
    done = subprocess.run(
        [luacheck, "-q", "--no-color", "plugins/gmod/src", "tests/gmod"], cwd=ROOT, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode()


def test_every_file_can_be_sent_to_clients_and_compiled_by_the_game():
    for name, content in addon_files().items():
        assert name == name.lower()
        assert 0 < len(lzma.compress(content, preset=0)) < 64_000
        assert content.isascii()
        assert not re.search(r"\bcontinue\b", STRINGS_AND_COMMENTS.sub("", content.decode()))


def test_the_stand_in_is_strict_and_has_the_games_constants(game_dir):
    enums = json.loads(shared_data("gmod-api.json").read_bytes())["enums"]
    real = {name: value for family in enums.values() for name, value in family["values"].items()}
    with running(game_dir) as engine:
        constants = engine.lua("return standIn.constants", "client")
        assert constants == {name: real.get(name) for name in constants}
        for realm, code in [
            ("server", "ScrW()"),
            ("client", "ents.Create('prop_physics')"),
            ("client", "Entity(1):Kick()"),
            ("server", "loadstring('')"),
            ("server", "Entity(1):SetPos({ 1, 2, 3 })"),
            ("server", "NULL:GetPos()"),
        ]:
            assert not engine.order("lua", realm, code)["ok"]
        assert engine.lua("return { file.Write('a.tmp', ''), file.Write('A.TXT', ''), IsValid(game.GetWorld()) }") == [
            False,
            True,
            False,
        ]
        assert [path.name for path in game_dir.glob("data/*.*")] == ["a.txt"]
