"""`pytest --every-tool` fails unless each tool that we serve was called successfully by some test.

The evidence is the audit logs that the tests' servers leave under pytest's temporary folder.
"""

import json
import tempfile
from pathlib import Path

import anyio
import pytest

from tests.together.catalogue import open_catalogue

_UNCALLED = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--every-tool", action="store_true", help="Fail if a tool was never called successfully.")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session):
    config = session.config
    if not config.getoption("every_tool") or hasattr(config, "workerinput"):
        return
    called = set()
    for log in config._tmp_path_factory.getbasetemp().rglob("audit*.jsonl"):
        if log.is_file():
            # Some tests fill the disk, which leaves half a line.
            lines = (line for line in log.read_bytes().splitlines() if b'"outcome":"ok"' in line and line[-1:] == b"}")
            called |= {json.loads(line[line.rindex(b'{"version"') :])["tool"] for line in lines}
    config.stash[_UNCALLED] = uncalled = sorted(anyio.run(_served) - called)
    if uncalled:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if (uncalled := config.stash.get(_UNCALLED, None)) is not None:
        terminalreporter.write_line(f"Tools that no test called successfully: {', '.join(uncalled) or 'none'}")


async def _served():
    with tempfile.TemporaryDirectory() as folder:
        async with open_catalogue(Path(folder)) as entries:
            return {entry.name for entry in entries}
