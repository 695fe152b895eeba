"""The manual's code runs, its links lead somewhere, and its generated pages are current."""

import re
import subprocess
import sys
from types import ModuleType

import pytest

from gamemcp.testing import connect
from tests.support import ROOT, run_cli
from tests.together.reference import REFERENCE, pages

SNAKE = ROOT / "docs/examples/snake"
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_tutorial_quotes_a_package_that_passes_its_tests(tmp_path):
    sources = "".join(path.read_text(encoding="utf-8") for path in [*SNAKE.glob("*.py"), SNAKE / "pyproject.toml"])
    for block in code_blocks("tutorial.md", "(?:python|toml)"):
        assert block in sources
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--basetemp", tmp_path / "inner"]
    done = subprocess.run(command, cwd=SNAKE, capture_output=True, text=True)
    assert (done.returncode, "5 passed" in done.stdout) == (0, True), done.stdout


async def test_the_smallest_plugin_works(home):
    source = code_blocks("plugins.md", "python")[0]
    exec(source, vars(plugin := ModuleType("gamemcp_dice")))
    assert source.count("\n") <= 20
    async with connect(home, plugins={"dice": plugin}) as client:
        assert await client.ok("dice_roll", sides=1) == {"rolled": 1}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


async def test_the_tool_reference_is_current(tmp_path):
    stored = {path.name: path.read_text(encoding="utf-8") for path in REFERENCE.iterdir()}
    stale = {name for name, _ in stored.items() ^ (await pages(tmp_path)).items()}
    assert not stale, "Run: python -m tests.together.reference"


def test_the_scenario_in_the_manual_passes(home, tmp_path):
    (file := tmp_path / "lamp.toml").write_text(code_blocks("scenarios.md", "toml")[0], encoding="utf-8")
    done = run_cli(home, "run", file, "--only", "bevy")
    assert done.returncode == 0, done.stdout + done.stderr
