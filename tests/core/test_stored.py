"""What a release wrote or read still opens. The samples are never edited."""

import json
import shutil
from pathlib import Path

from tests.support import run_cli

STORED = Path(__file__).with_name("stored")


def test_config_grants_and_scenarios_of_version_1_open(home, installed):
    home.mkdir()
    shutil.copy(STORED / "config-1.toml", home / "config.toml")
    shutil.copy(STORED / "grants-1.json", home / "grants.json")
    shown = json.loads(run_cli(home, "call", "games_show", '{"gameId": "chess"}', "--only=chess", env=installed).stdout)
    assert shown["settings"]["board"] == "marble"
    assert [item["granted"] for item in shown["capabilities"]] == [True, False]
    done = run_cli(home, "run", STORED / "scenario-1.toml", "--only=chess", env=installed)
    assert done.returncode == 0, done.stdout


async def test_audit_lines_keep_the_fields_of_version_1(serve, home):
    async with serve() as client:
        await client.ok("chess_echo", text="e4")
    written = json.loads((home / "state/audit.jsonl").read_bytes())
    sample = json.loads((STORED / "audit-1.jsonl").read_bytes())
    assert sample.keys() <= written.keys()
    assert all(written[key] == sample[key] for key in sample.keys() - {"time", "pid", "ms"})


def test_a_scenario_of_version_2_runs(home, installed):
    variables = installed | {"GAMEMCP_SECRET_PASSWORD": "hunter2!", "GAMEMCP_SECRET_TIMES": "2"}
    done = run_cli(home, "run", STORED / "scenario-2.toml", "--only", "chess", env=variables)
    assert (done.returncode, done.stdout.count("✓")) == (0, 2), done.stdout + done.stderr
