"""Set-up, doctor, and the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from gamemcp.testing import spawn
from gamemcp_sbox import installation
from tests.sbox.rig import rig
from tests.sbox.standins.builtin import BuiltinEditor
from tests.support import ROOT, run_cli

only_library = pytest.mark.parametrize("kind", ["library"])


class User:
    def __init__(self, agrees=True):
        self.agrees = agrees
        self.said = []
        self.saved = {}
        self.say, self.save = self.said.append, self.saved.__setitem__

    def confirm(self, question):
        return self.agrees


async def checks(client):
    return {check.name: check for check in await client.runtime.game("sbox").doctor()}


def test_setup_copies_the_library_and_remembers_the_project(home, project):
    done = run_cli(home, "setup", "sbox", "--set", f"sbox.project={project}")
    assert done.returncode == 0, done.stderr
    assert "gamemcp allow sbox.write" in done.stdout
    (manifest,) = project.glob("Libraries/gamemcp/*.sbproj")
    assert json.loads(manifest.read_bytes())["Type"] == "library"
    assert (manifest.parent / "Editor/Tools.cs").is_file()
    done = run_cli(home, "call", "--only", "sbox", "get_scene_summary", '{"scene": "arena"}')
    assert json.loads(done.stdout)["totalObjects"] == 40


async def test_setup_again_keeps_a_copy_of_what_the_user_edited(serve, project):
    async with serve(project=project) as client:
        game = client.runtime.game("sbox")
        assert (await checks(client))["library files"].fix == "gamemcp setup sbox"
        await game.setup(User())
        tools, dock = (project / f"Libraries/gamemcp/Editor/{name}.cs" for name in ("Tools", "StatusDock"))
        dock.write_text(dock.read_text(), newline="\r\n")
        await game.setup(user := User())
        assert "up to date" in user.said[0]
        tools.write_text("// mine")
        assert (await checks(client))["library files"].status == "warn"
        await game.setup(User())
        assert (await checks(client))["library files"].status == "ok"
    assert [file.read_text() for file in tools.parent.glob("*.bak")] == ["// mine"]


@only_library
async def test_setup_offers_the_project_that_the_editor_has_open(serve, editor, project):
    editor.project = project
    async with serve(editor) as client:
        with pytest.raises(Exception, match=r"--set sbox\.project="):
            await client.runtime.game("sbox").setup(User(agrees=False))
        assert not (project / "Libraries").exists()
        await client.runtime.game("sbox").setup(user := User())
    assert (user.saved, installation.library_state(project)) == ({"sbox.project": str(project)}, "current")


async def test_a_folder_that_is_no_project_is_left_alone(serve, tmp_path):
    async with serve(project=tmp_path) as client:
        with pytest.raises(Exception, match=r"no \.sbproj"):
            await client.runtime.game("sbox").setup(User())
        assert (await checks(client))["project"].status == "fail"
    assert not (tmp_path / "Libraries").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs RLIMIT_FSIZE")
@pytest.mark.parametrize("reaction", ["SIG_IGN", "SIG_DFL"], ids=["the disk refuses", "the process dies"])
def test_an_interrupted_upgrade_leaves_whole_files(project, reaction):
    installation.install(project, User())
    (tools := project / "Libraries/gamemcp/Editor/Tools.cs").write_text("// old")
    script = f"""
import resource, signal, sys, types
from gamemcp_sbox.installation import Path, install
signal.signal(signal.SIGXFSZ, signal.{reaction})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
install(Path(sys.argv[1]), types.SimpleNamespace(say=print))
"""
    done = subprocess.run([sys.executable, "-c", script, project], capture_output=True, text=True, timeout=120)
    assert done.returncode < 0 if reaction == "SIG_DFL" else "Cannot write" in done.stderr
    assert tools.read_text() == "// old"
    installation.install(project, User())
    assert installation.library_state(project) == "current"


async def test_doctor_reads_the_scene_and_gives_a_fix_for_each_fault(serve, editor, kind, project):
    async with serve(editor, project=project) as client:
        found = await checks(client)
        assert (found["editor"].status, found["scene"].detail) == ("ok", "arena, 40 objects")
        assert found["source"].status == ("ok" if kind == "library" else "warn")
        editor.faults = dict.fromkeys(["gamemcp_snapshot", "scene_tree", "get_play_state"], "garble")
        assert [check.status for check in (await checks(client)).values() if check.status == "fail" and check.fix]
        editor.stop()
        assert "Open your project" in (await checks(client))["editor"].fix


async def test_setup_names_the_editors_when_there_are_several(serve, engine, project):
    with BuiltinEditor(engine, project=project) as first, BuiltinEditor(engine, project="C:\\b\\b.sbproj"):
        async with serve(first) as client:
            with pytest.raises(Exception, match=r"arena\.sbproj.*b\.sbproj.*--set sbox\.project"):
                await client.runtime.game("sbox").setup(User())


async def test_doctor_names_what_keeps_sbox_cli_from_the_editor(serve, engine, project):
    (project / "arena.sbproj").write_text('{"AI": {"EnableMcpCommunication": false}}')
    async with serve(project=project, settings={"sbox.cli": str(engine.cli), "sbox.url": "127.0.0.1:1/mcp"}) as client:
        found = await checks(client)
        assert (found["sbox-cli"].status, found["MCP switch"].status, found["url"].status) == ("ok", "warn", "warn")
        engine.cli.unlink()
        assert (await checks(client))["sbox-cli"].status == "fail"


@only_library
async def test_what_the_first_library_answers_is_still_read(serve, editor):
    """A project keeps its copy of the library when game-mcp is upgraded."""
    stored = json.loads(Path(__file__).with_name("stored").joinpath("library-v1.json").read_bytes())
    editor.library.tools = {
        name: lambda client="", activity="", id="", answer=answer: answer for name, answer in stored.items()
    }
    async with serve(editor) as client:
        gun = await client.ok("get_game_object_details", name="Gun")
        health = await client.ok("get_component_properties", name="Drone", componentType="Health")
    assert (gun["path"], gun["worldTransform"]["position"]) == ("drone/Drone/Gun", {"x": 100, "y": 20, "z": 10})
    assert (health["properties"]["Max"], list(health["unreadable"])) == (250, ["Broken"])


@only_library
@pytest.mark.parametrize("broken", [False, True])
def test_the_example_scenario_passes_unless_the_code_is_broken(home, editor, broken):
    editor.diagnostics = [{"Severity": "Error"}] * broken
    scenario = ROOT / "docs/examples/scenarios/sbox.toml"
    done = run_cli(
        home, "run", "--only", "sbox", "--allow", "sbox.write", f"--set=sbox.cli={editor.engine.cli}", scenario
    )
    assert (done.returncode, "local.arena" in done.stdout + done.stderr) == (broken, broken), done.stdout + done.stderr


async def test_over_stdio_with_its_guide_and_prompts(home, tmp_path):
    async with rig(tmp_path) as running:
        settings = [f"--set={key}={value}" for key, value in running.settings.items()]
        async with spawn(home, "--only", "sbox", *settings) as client:
            assert (await client.ok(*running.probe))["source"] == "library"
            assert "sbox_editor_" in (await client.mcp.read_resource("game://sbox/guide")).contents[0].text
            prompt = await client.mcp.get_prompt("sbox_edit_scene", {"change": "add a lamp"})
            assert "add a lamp" in prompt.messages[0].content.text
