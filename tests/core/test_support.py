import sys

import pytest

from gamemcp import files, steam
from gamemcp._base import wsl


def install_app(library, folder):
    (library / "steamapps" / "common" / folder).mkdir(parents=True)
    manifest = f'\ufeff"AppState"\r\n{{\r\n\t"installdir"\t\t"{folder}"\r\n}}\r\n'
    (library / "steamapps" / "appmanifest_4000.acf").write_bytes(manifest.encode())
    return library / "steamapps" / "common" / folder


def list_library(root, entry):
    (root / "steamapps").mkdir(parents=True)
    (root / "steamapps" / "libraryfolders.vdf").write_text(f'"LibraryFolders"\n{{\n"1"{entry}\n}}\n', encoding="utf-8")


@pytest.mark.parametrize("entry", [' "%s"', '\n{\n"path" "%s"\n}'], ids=["old format", "new format"])
def test_an_app_is_found_in_another_library(tmp_path, entry):
    game = install_app(tmp_path / "jeux vidéo", "GarrysMod")
    list_library(tmp_path / "Steam", entry % (tmp_path / "jeux vidéo").as_posix())
    assert steam.find_app(4000, tmp_path / "Steam") == game
    assert steam.find_app(440, tmp_path / "Steam") is None


@pytest.mark.skipif(sys.platform != "linux", reason="WSL is Linux")
def test_under_wsl_the_windows_libraries_are_searched(tmp_path, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Debian")
    monkeypatch.setattr(wsl, "MOUNTS", tmp_path)
    game = install_app(tmp_path / "d" / "Games", "GarrysMod")
    list_library(tmp_path / "c" / "Program Files (x86)" / "Steam", r' "D:\\Games"')
    assert steam.find_app(4000) == game


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "new" / "a.txt"
    files.write_atomic(path, "é\r\n")
    with pytest.raises(UnicodeEncodeError):
        files.write_atomic(path, "\ud800")
    assert list(path.parent.iterdir()) == [path]
    copies = {files.back_up(path), files.back_up(path)}
    assert [copy.read_bytes() for copy in copies] == ["é\r\n".encode()] * 2


@pytest.mark.parametrize(("system", "opener"), [("win32", "rundll32.exe"), ("darwin", "open"), ("linux", "xdg-open")])
def test_each_platform_has_its_opener(system, opener, monkeypatch):
    monkeypatch.setattr(sys, "platform", system)
    command = steam.open_command("steam://rungameid/1")
    assert (command[0], command[-1]) == (opener, "steam://rungameid/1")
