import shutil
import subprocess
import sys

import pytest

from gamemcp.testing import connect
from tests.sbox.arena import write_project
from tests.sbox.standins.builtin import BuiltinEditor
from tests.sbox.standins.engine import Engine
from tests.sbox.standins.library import Library
from tests.sbox.standins.ozmium import OzmiumEditor
from tests.support import need


@pytest.fixture(autouse=True)
def _away_from_a_real_editor(monkeypatch, tmp_path):
    # With steam_dir set, s&box is looked for nowhere else.
    monkeypatch.setenv("GAMEMCP_STEAM_DIR", str(tmp_path / "no-steam"))
    monkeypatch.setenv("GAMEMCP_SBOX_FALLBACK_URLS", "[]")


@pytest.fixture(autouse=True)
def _patient_enough_for_a_loaded_machine(monkeypatch):
    monkeypatch.setattr("gamemcp_sbox.game.HEALTH_SECONDS", 60)
    monkeypatch.setattr("gamemcp_sbox.editor.console._POLL_SECONDS", 30)
    monkeypatch.setattr("gamemcp_sbox.editor.connection._FALLBACK_DIAL_SECONDS", 30)


@pytest.fixture(params=["library", "builtin", "ozmium"])
def kind(request):
    """The source that a test runs against. Parametrize it to choose among them."""
    return request.param


@pytest.fixture
def engine(tmp_path):
    # The stand-in is a .cmd file on Windows, and cmd.exe cannot run one from such a folder.
    yield (installed := Engine(tmp_path / ("sbox" if sys.platform == "win32" else "s&box été")))
    assert not installed.misuses()


@pytest.fixture
def editor(kind, engine):
    with (
        OzmiumEditor() if kind == "ozmium" else BuiltinEditor(engine, Library if kind == "library" else None) as running
    ):
        yield running
    assert kind == "ozmium" or not running.slips


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path / "mon jeu à moi")


@pytest.fixture
def git(project):
    """Runs git in the project, which has one commit on the branch main."""
    program = need(shutil.which("git"), "git")

    def run(*arguments, check=True):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "core.autocrlf=false"]
        done = subprocess.run([program, *identity, *arguments], cwd=project, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    run("init", "-b", "main")
    run("add", ".")
    run("commit", "-m", "Start")
    return run


@pytest.fixture
def serve(home):
    def client(editor=None, *, project=None, settings=None, **options):
        if isinstance(editor, BuiltinEditor):
            editor.project = editor.project or project
        given = {**(editor.settings if editor else {}), "sbox.project": project and str(project), **(settings or {})}
        return connect(home, only=["sbox"], settings={k: v for k, v in given.items() if v is not None}, **options)

    return client
