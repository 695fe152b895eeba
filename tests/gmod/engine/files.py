"""The engine's virtual file system."""

import fnmatch
import os
from pathlib import Path

WRITABLE = {
    *("txt", "dat", "json", "xml", "csv", "dem", "vcd", "gma", "mdl", "phy", "vvd", "vtx", "ani", "vtf", "vmt"),
    *("png", "jpg", "jpeg", "mp3", "wav", "ogg"),
}


class Files:
    """Attributes:
    locked: Parts of names. Such files read as nil and cannot be deleted, as under a virus scanner.
    mangle: Changes what the next answers are written as.
    """

    def __init__(self, game_dir, data_dir):
        self.game_dir = game_dir
        self.data_dir = data_dir
        self.locked = []
        self.mangle = []
        # Linux mounts only addon folders in lower case.
        addons = [path for path in sorted(game_dir.glob("addons/*/")) if path.name == path.name.lower()]
        mounted = [*addons, game_dir]
        lua = [root / folder for folder in ("lua", "gamemodes") for root in mounted]
        self.roots = {"GAME": mounted, "MOD": [game_dir], "LUA": lua, "DATA": [data_dir]}

    def _candidates(self, path, where):
        # No real name is this long, and the system would refuse to look for one.
        if len(path) > 200:
            return []
        # The engine follows `..` out of a search path, but not out of the game.
        joined = [os.path.normpath(f"{root}/{path}") for root in self.roots.get(where.upper(), [])]
        inside = (f"{self.game_dir}{os.sep}", f"{self.data_dir}{os.sep}")
        return [Path(name) for name in joined if "\0" not in name and f"{name}{os.sep}".startswith(inside)]

    def locate(self, path, where):
        return next((name for name in self._candidates(path, where) if name.exists()), None)

    def source_name(self, path):
        return os.path.relpath(self.locate(path, "LUA"), self.game_dir).replace(os.sep, "/")

    def read(self, path, where):
        for name in self._candidates(path, where):
            try:
                return None if self._is_locked(name) else name.read_bytes()
            except FileNotFoundError:
                continue
            except OSError:
                break
        return None

    def describe(self, path, where):
        """Whether it is a folder, its size and its time."""
        name = self.locate(path, where)
        return name and (name.is_dir(), name.stat().st_size, int(name.stat().st_mtime))

    def find(self, pattern, where, order):
        if where.upper() not in self.roots:
            return None
        folder, _, wildcard = pattern.rpartition("/")
        found = {}
        for name in self._candidates(folder, where):
            if name.is_dir():
                for entry in os.scandir(name):
                    if fnmatch.fnmatchcase(entry.name, wildcard.replace("[", "[[]")):
                        found.setdefault(entry.name, entry)
        key = (lambda entry: entry.stat().st_mtime) if order.startswith("date") else (lambda entry: entry.name)
        entries = sorted(found.values(), key=key, reverse=order.endswith("desc"))
        return tuple("/".join(entry.name for entry in entries if entry.is_dir() == wanted) for wanted in (False, True))

    def write(self, path, content):
        if path.rpartition(".")[2].lower() not in WRITABLE:
            return False
        if self.mangle and "/out/" in path:
            content = self.mangle.pop()(content)
        return self._change(path.lower(), lambda target: target.write_bytes(content))

    def delete(self, path):
        return not self._is_locked(path) and self._change(path, lambda target: target.unlink())

    def make_folder(self, path):
        self._change(path.lower(), lambda target: target.mkdir(parents=True, exist_ok=True))

    def _is_locked(self, name):
        return any(part in Path(name).as_posix() for part in self.locked)

    def _change(self, path, change):
        if ".." in path or set(path) & set('":\0') or path.startswith(("/", "\\")):
            return False
        try:
            change(self.data_dir / path)
        except OSError:
            return False
        return True
