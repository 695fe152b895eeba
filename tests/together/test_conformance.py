"""The official MCP conformance scenarios that hold for any server, over HTTP."""

import json
import subprocess

import pytest

from tests.support import TOOLS, http_server, need, need_node

HANDSHAKE = [
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
]
STATELESS = ["tools-list", "http-header-validation", "sep-2164-resource-not-found", "caching", "server-stateless"]
# Four checks of server-stateless call tools that only the suite's own fixture server has.
NEEDS_FIXTURE = "does not list the diagnostic tool"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with http_server(tmp_path_factory.mktemp("home"), "--only", "bevy,memory", "--tools", "all") as (base, _):
        yield f"{base}/mcp"


def checks_of(package, scenario, url, folder, *options):
    node = need_node()
    script = need(next(TOOLS.glob(f"npm/node_modules/{package}/dist/index.js"), None), f"the npm package {package}")
    command = [node, script, "server", "--url", url, "--scenario", scenario, "--output-dir", folder, *options]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=folder, timeout=240)
    reports = list(folder.rglob("checks.json"))
    assert reports, done.stdout + done.stderr
    return json.loads(reports[0].read_text(encoding="utf-8"))


def assert_conforms(checks):
    assert any(check["status"] == "SUCCESS" for check in checks)
    failed = {check["id"]: check.get("errorMessage", "") for check in checks if check["status"] == "FAILURE"}
    assert {name: reason for name, reason in failed.items() if NEEDS_FIXTURE not in reason} == {}


@pytest.mark.parametrize("scenario", HANDSHAKE)
def test_the_handshake_protocol(url, scenario, tmp_path):
    assert_conforms(checks_of("conformance-handshake", scenario, url, tmp_path))


@pytest.mark.parametrize("scenario", STATELESS)
def test_the_stateless_protocol(url, scenario, tmp_path):
    assert_conforms(checks_of("conformance-stateless", scenario, url, tmp_path, "--spec-version", "2026-07-28"))
