"""Cargo.toml as users write it."""

import pytest

from gamemcp_brp.manifests import find_project, is_in_project
from gamemcp_brp.settings import BrpSettings
from gamemcp_brp.setup import examine


@pytest.mark.parametrize(
    "manifest",
    [
        '[dependencies]\nbevy = {\n  version = "0.18", # TOML 1.1\n}\n',
        '[dependencies]\nengine = { package = "bevy", version = "0.18" }\n',
        "[target.'cfg(windows)'.dependencies]\nbevy = '0.18'\n",
        '[workspace]\nmembers = [".", "absent", "crates/*"]\n',
    ],
)
def test_a_project_is_found_however_it_names_bevy(tmp_path, manifest):
    (member := tmp_path / "jeu [1]/crates/game").mkdir(parents=True)
    (member / "Cargo.toml").write_text('[dependencies]\nbevy = "0.18"\n')
    (member.parent / "notes.txt").touch()
    (tmp_path / "jeu [1]/Cargo.toml").write_text(manifest)
    assert find_project(member.parent) == tmp_path / "jeu [1]"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'[dependencies]\nbevy = "0.18\n', "line 2"), ("[dependencies]".encode("utf-16"), "not UTF-8")],
    ids=["malformed", "UTF-16"],
)
def test_a_manifest_that_cannot_be_read_is_named(tmp_path, monkeypatch, content, cause):
    (tmp_path / "Cargo.toml").write_bytes(content)
    monkeypatch.chdir(tmp_path)
    (check,) = examine(BrpSettings())
    assert check.status == "fail"
    assert "Cargo.toml cannot be read" in check.detail
    assert cause in check.detail
    assert not is_in_project(tmp_path)
