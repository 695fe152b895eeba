import os
import sys
from collections import Counter
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from tests.support import TOOLS, free_port

pytest_plugins = ["tests.every_tool"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_user(tmp_path_factory):
    """No test, and no child process of one, may see the user's home, settings or display."""
    user = tmp_path_factory.mktemp("user")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GAMEMCP_", "XDG_", "GABS_", "GABP_", "WSL_")) or name.endswith("DISPLAY"):
                patch.delenv(name)
        for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
            patch.setenv(name, str(user))
        patch.setenv("GAMEMCP_HOME", str(user / "gamemcp"))
        patch.setenv("GAMEMCP_STEAM_DIR", str(user / "no-steam"))
        # Only on Linux does taking the display away keep a window from opening.
        if find_spec("gamemcp_bevy") and sys.platform != "linux":
            patch.setenv("GAMEMCP_BEVY_HEADLESS", "true")
        # A test that loads every plugin must not reach a real editor or game on its usual port.
        if find_spec("gamemcp_brp"):
            patch.setenv("GAMEMCP_BRP_URL", f"http://127.0.0.1:{free_port()}")
        if find_spec("gamemcp_sbox"):
            patch.setenv("GAMEMCP_SBOX_FALLBACK_URLS", "[]")
        if find_spec("gamemcp_tts"):
            for name in ("COMMAND", "EDITOR", "GATEWAY"):
                patch.setenv(f"GAMEMCP_TTS_{name}_PORT", str(free_port()))
        # Compiling shaders on the CPU is most of a first picture's cost.
        patch.setenv("MESA_SHADER_CACHE_DIR", str(TOOLS / "shader-cache"))
        yield


@pytest.fixture
def home(tmp_path):
    """A GAMEMCP_HOME with a space and an accent in its path."""
    return tmp_path / "jeux vidéo"


def pytest_terminal_summary(terminalreporter):
    skipped = Counter(
        report.longrepr[2].removeprefix("Skipped: ") for report in terminalreporter.stats.get("skipped", ())
    )
    for reason, count in sorted(skipped.items()):
        terminalreporter.write_line(f"Not checked, {count} tests: {reason}")
