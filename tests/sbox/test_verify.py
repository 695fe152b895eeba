"""Did my edit work?"""

import anyio
import pytest

from gamemcp_sbox.editor import verify
from tests.support import eventually

CRASH = ("Error", "NullReferenceException", "at Health.OnUpdate() in Health.cs:line 9")


@pytest.fixture
def kind():
    return "library"


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    for name, value in (("POLL_SECONDS", 0.002), ("ALWAYS_WAIT_SECONDS", 0), ("NOTICE_SECONDS", 0)):
        monkeypatch.setattr(verify, name, value)


def diagnostic(project, severity="Error"):
    file = str(project / "Code/Combat.cs")
    return {"Severity": severity, "Id": "CS1002", "Message": "; expected", "File": file, "Line": 2}


@pytest.mark.parametrize("broken", [True, False], ids=["it breaks", "it mends"])
@pytest.mark.parametrize("earlier", [[], [True, True]], ids=["at rest", "building an earlier save"])
async def test_it_waits_for_the_build_that_follows_the_save(serve, editor, project, monkeypatch, broken, earlier):
    # The project was saved a moment ago, and the editor takes its time to notice.
    monkeypatch.setattr(verify, "NOTICE_SECONDS", 250)
    editor.diagnostics = [] if broken else [diagnostic(project)]
    outcome = [diagnostic(project, "Warning"), *([diagnostic(project)] if broken else [])]
    editor.building = [*earlier, *[False] * 12, True, True, lambda: setattr(editor, "diagnostics", outcome)]
    async with serve(editor, project=project) as client:
        report = await client.ok("sbox_verify_edit")
    assert (report["ok"], report["compiled"], report["build"]) == (not broken, not broken, "awaited")
    assert (report["errorCount"], report["warningCount"], report["lastSaved"]["file"]) == (broken, 1, "Code/Combat.cs")
    severity = "error" if broken else "warning"
    assert report["diagnostics"][0] == {
        "severity": severity,
        "file": "Code/Combat.cs",
        "line": 2,
        "id": "CS1002",
        "message": "; expected",
    }


@pytest.mark.parametrize("during", [True, False], ids=["during the call", "before it"])
async def test_a_failed_hot_reload_is_no_success(serve, editor, project, during):
    def fail():
        editor.console += [("Warn", "Hotload exception", "", "hotload/game"), ("Warn", "Missing texture")]

    editor.building = [True, False, False, fail] if during else fail() or []
    async with serve(editor, project=project) as client:
        report = await client.ok("sbox_verify_edit")
    assert (report["ok"], report["compiled"], report["build"]) == (False, True, "awaited" if during else "earlier")
    assert report["hotReloadProblems"] == [{"text": "Hotload exception", "count": 1}]


async def test_play_gives_the_new_exceptions_and_a_picture(serve, editor, project):
    editor.console.append(("Error", "From yesterday"))
    editor.on_play = [CRASH, ("Info", "Ready"), ("Error", "NullReferenceException (x4)", CRASH[2])]
    async with serve(editor) as client:
        assert (await client.fails("sbox_verify_edit", playSeconds=1))["capability"] == "sbox.write"
    async with serve(editor, allow=["sbox.write"]) as client:
        reply = await client.call("sbox_verify_edit", playSeconds=0.05)
        assert reply.value["play"]["exceptions"] == [{"text": f"NullReferenceException\n    {CRASH[2]}", "count": 5}]
        assert (reply.value["ok"], reply.media[0].data[:4], editor.active.kind) == (False, b"\x89PNG", "Scene")

        editor.play()
        editor.without_handler.add("camera_screenshot")
        watched = await client.ok("sbox_verify_edit", playSeconds=0.05)
        assert (watched["ok"], watched["play"]["wasPlaying"], editor.active.kind) == (True, True, "Game")
        assert "No picture" in watched["warnings"][0]

        editor.diagnostics = [diagnostic(project)]
        assert "play" not in await client.ok("sbox_verify_edit", playSeconds=0.05)
    assert (len(editor.ran("play_start")), len(editor.ran("play_stop"))) == (1, 1)


async def test_a_cancelled_call_stops_the_game_that_it_started(serve, editor):
    async with serve(editor, allow=["sbox.write"]) as client:
        async with anyio.create_task_group() as group:
            group.start_soon(client.runtime.call, "sbox_verify_edit", {"playSeconds": 100})
            await eventually(lambda: editor.active.kind == "Game")
            group.cancel_scope.cancel()
        await eventually(lambda: editor.active.kind == "Scene")


async def test_a_build_that_never_ends_is_no_verdict(serve, editor, monkeypatch):
    monkeypatch.setattr(verify, "BUILD_SECONDS", 0.2)
    editor.building = [True] * 1000
    async with serve(editor) as client:
        assert (await client.fails("sbox_verify_edit"))["code"] == "timeout"


@pytest.mark.parametrize("kind", ["ozmium"])
async def test_ozmium_cannot_tell(serve, editor):
    async with serve(editor) as client:
        assert (await client.fails("sbox_verify_edit"))["code"] == "unknown_to_source"
