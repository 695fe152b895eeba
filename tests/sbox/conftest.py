import pytest

from gamemcp.testing import connect
from tests.sbox.arena import write_project
from tests.sbox.standins.builtin import BuiltinEditor
from tests.sbox.standins.library import Library
from tests.sbox.standins.ozmium import OzmiumEditor

_EDITORS = {"library": lambda: BuiltinEditor(Library), "builtin": BuiltinEditor, "ozmium": OzmiumEditor}


@pytest.fixture(autouse=True)
def _away_from_the_default_ports(monkeypatch):
    monkeypatch.setenv("GAMEMCP_SBOX_FALLBACK_URLS", "[]")


@pytest.fixture(autouse=True)
def _patient_enough_for_a_loaded_machine(monkeypatch):
    monkeypatch.setattr("gamemcp_sbox.game.HEALTH_SECONDS", 60)
    monkeypatch.setattr("gamemcp_sbox.editor.console._POLL_SECONDS", 30)
    monkeypatch.setattr("gamemcp_sbox.editor.connection._FALLBACK_CONNECT_SECONDS", 30)
    monkeypatch.setattr("gamemcp_sbox.editor.connection._INTRODUCTION_SECONDS", 30)


@pytest.fixture(params=list(_EDITORS))
def kind(request):
    """The source that a test runs against. Parametrize it to choose among them."""
    return request.param


@pytest.fixture
def editor(kind):
    with _EDITORS[kind]() as running:
        yield running


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path / "mon jeu à moi")


@pytest.fixture
def serve(home):
    def client(editor=None, *, project=None, settings=None, **options):
        given = {"sbox.url": editor and editor.url, "sbox.project": project and str(project), **(settings or {})}
        return connect(home, only=["sbox"], settings={k: v for k, v in given.items() if v is not None}, **options)

    return client
