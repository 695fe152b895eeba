"""What only Windows does: it keeps an open file from being replaced, and leaves a command's line to the program."""

import json
import os
import subprocess
import sys
import time

import pytest

from gamemcp import files
from tests.core import chess
from tests.support import run_cli

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


def test_a_write_waits_for_a_program_that_has_the_file_open(tmp_path, monkeypatch):
    (file := tmp_path / "save").write_text("old")
    with file.open() as held:
        # It lets go only once the write has been refused and is waiting.
        monkeypatch.setattr(time, "sleep", lambda seconds: held.close())
        files.write_atomic(file, "new")
        assert held.closed
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"save": "new"}


@pytest.mark.parametrize("cause", ["open", "read-only"])
def test_a_refused_write_names_the_cause_and_leaves_nothing(tmp_path, cause):
    (file := tmp_path / "save").write_text("old")
    with file.open() as held:
        if cause == "read-only":
            held.close()
            file.chmod(0o444)
        with pytest.raises(PermissionError) as refusal:
            files.write_atomic(file, "new")
    assert (refusal.value.filename, cause in refusal.value.strerror) == (str(file), True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"save": "old"}


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("text=ab times=2", "abab"),
        ('text="é & 1,0,2 $OS 100%"', "é & 1,0,2 $OS 100%"),
        ("text=*", "*"),
    ],
)
def test_arguments_typed_in_cmd_arrive_as_typed(home, tmp_path, typed, text):
    (tmp_path / "text=a file").touch()
    done = subprocess.run(
        f'"{sys.executable}" -m gamemcp call echo {typed} --only chess',
        shell=True,
        cwd=tmp_path,
        env={**os.environ, "GAMEMCP_HOME": str(home), **chess.installed(tmp_path / "site")},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"text": text}


def test_a_path_may_start_with_a_tilde_and_scenarios_may_be_named_by_a_wildcard(home, tmp_path):
    for name in "ab":
        files.write_atomic(tmp_path / f"{name}.toml", "[[steps]]\ntool = 'games_list'\n")
    done = run_cli(
        home,
        "run",
        "~\\*.toml",
        "--only",
        "chess",
        env={"USERPROFILE": str(tmp_path), **chess.installed(tmp_path / "site")},
    )
    assert "2 passed" in done.stdout, done.stderr
