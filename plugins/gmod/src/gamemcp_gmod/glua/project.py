"""An addon's Lua files: in which realms each runs, which clients are sent, and what must run to reload one."""

import posixpath
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from gamemcp import ToolError, files
from gamemcp_gmod.glua.facts import BOTH, CLIENT, NOWHERE, SERVER, Facts, Include, Realms
from gamemcp_gmod.glua.reader import read

MAX_FILES = 5000
MAX_BYTES = 32 * 1024 * 1024

_OWN = r"(?:[^/]+/entities/)?"
_CLASS = rf"{_OWN}(?:weapons|entities)/[^/]+"
# What the engine runs by itself, in the order that it does. The flag says whether it also sends it to clients.
_ENTRIES = [
    (re.compile(pattern + r"\.lua"), realms, sent)
    for pattern, realms, sent in [
        (r"autorun/[^/]+", BOTH, True),
        (r"autorun/server/[^/]+", SERVER, False),
        (r"autorun/client/[^/]+", CLIENT, True),
        (r"(?:postprocess|vgui|matproxy|skins)/[^/]+", CLIENT, True),
        (r"[^/]+/gamemode/init", SERVER, False),
        (r"[^/]+/gamemode/cl_init", CLIENT, True),
        (rf"{_OWN}weapons/gmod_tool/stools/[^/]+", BOTH, True),
        (rf"{_CLASS}/init", SERVER, False),
        (rf"{_CLASS}/cl_init", CLIENT, False),
        (rf"{_CLASS}/shared", BOTH, False),
        (_CLASS, BOTH, False),
        (rf"{_OWN}effects/[^/]+(?:/init)?", CLIENT, True),
    ]
]
# Loaders that list a folder go by such names. The last one in the path counts.
_REALM_WORD = re.compile(r"(?:^|(?<=[/_]))(sv|cl|sh|server|client|shared)(?=[/_.])")
_REALMS_OF_WORD = {"sv": SERVER, "server": SERVER, "cl": CLIENT, "client": CLIENT, "sh": BOTH, "shared": BOTH}
_KINDS = [
    ("tool", re.compile(rf"{_OWN}weapons/gmod_tool/stools/")),
    ("weapon", re.compile(rf"{_OWN}weapons/")),
    ("effect", re.compile(rf"{_OWN}effects/")),
    ("entity", re.compile(rf"{_OWN}entities/")),
    ("gamemode", re.compile(r"[^/]+/gamemode/")),
]
CLASS_TABLES = frozenset(["SWEP", "ENT", "TOOL", "EFFECT", "GM"])


class Source(NamedTuple):
    facts: Facts
    checksum: str


def _load(path: Path) -> Source:
    content = path.read_bytes()
    return Source(read(content.decode("utf-8-sig", errors="replace")), str(zlib.crc32(content)))


_SOURCES = files.FileCache(_load, keep=MAX_FILES)


def kind_of(name: str) -> str:
    return next((kind for kind, pattern in _KINDS if pattern.match(name.lower())), "script")


class Project:
    """Files go by the name that include() takes. Making one reads them all, so do it in a thread.

    Attributes:
        realms: Empty for a file that nothing is known to load.
        sent: The files that are known to be meant for clients.
    """

    def __init__(self, paths: Mapping[str, Path]) -> None:
        if len(paths) > MAX_FILES or sum(path.stat().st_size for path in paths.values()) > MAX_BYTES:
            message = (
                f"That addon has over {MAX_FILES} Lua files or {MAX_BYTES} bytes of them. Use reload_file_sv or _cl."
            )
            raise ToolError("too_large", message, executed=False)
        self.paths = dict(paths)
        self.sources = {name: _SOURCES.get(path) for name, path in paths.items()}
        self._by_lower = {name.lower(): name for name in paths}
        self._includes = {name: list(self._resolved(name)) for name in paths}
        self._includers: dict[str, list[Include]] = defaultdict(list)
        for name, includes in self._includes.items():
            for include in includes:
                self._includers[include.path].append(include._replace(path=name))
        self.realms = dict.fromkeys(paths, NOWHERE)
        self.sent: set[str] = set()
        self._find_realms()

    def entries(self) -> list[str]:
        """The files that the engine runs by itself, in its order."""
        ranks = {name: rank for name in self.paths if (rank := _entry_rank(name)) is not None}
        return sorted(ranks, key=lambda name: (ranks[name], name.lower()))

    def starts_for(self, name: str) -> list[str]:
        """What to run so that a file takes effect: itself or, where it cannot stand alone, what includes it."""
        starts, waiting, seen = [], [name], {name}
        while waiting:
            current = waiting.pop(0)
            includers = [include.path for include in self._includers[current]]
            if not includers or self._stands_alone(current):
                starts.append(current)
                continue
            waiting += [includer for includer in dict.fromkeys(includers) if includer not in seen]
            seen.update(includers)
        return starts or [name]

    def reached_from(self, names: Iterable[str]) -> set[str]:
        """These files and all that they include by a plain name."""
        found, waiting = set(names), list(names)
        while waiting:
            new = {include.path for include in self._includes[waiting.pop()]} - found
            found |= new
            waiting += new
        return found

    def _stands_alone(self, name: str) -> bool:
        if kind_of(name) != "script" or _entry_rank(name) is not None:
            return True
        needs_class = any(use.name[0] in CLASS_TABLES for use in self.sources[name].facts.globals)
        return not needs_class and not any(include.for_value for include in self._includers[name])

    def _resolve(self, origin: str, given: str) -> str | None:
        given = given.replace("\\\\", "/")
        candidates = (posixpath.normpath(posixpath.join(posixpath.dirname(origin), given)), given)
        return next((self._by_lower[each.lower()] for each in candidates if each.lower() in self._by_lower), None)

    def _resolved(self, name: str) -> Iterable[Include]:
        for include in self.sources[name].facts.includes:
            if (target := self._resolve(name, include.path)) is not None:
                yield include._replace(path=target)

    def _spread(self, name: str, realms: Realms) -> None:
        waiting = [(name, realms)]
        while waiting:
            name, realms = waiting.pop()
            if not realms <= self.realms[name]:
                self.realms[name] |= realms
                waiting += [(include.path, realms & include.realms) for include in self._includes[name]]

    def _find_realms(self) -> None:
        for name in self.entries():
            _, realms, sent = _ENTRIES[_entry_rank(name) or 0]
            self._spread(name, realms)
            if sent:
                self.sent.add(name)
        for name, source in self.sources.items():
            self.sent.update(
                filter(None, (self._resolve(name, each) if each else name for each in source.facts.offered))
            )
        words = {name: found for name in self.paths if (found := _REALM_WORD.findall(name.lower()))}
        for name in [name for name in words if not self.realms[name] and not self._includers[name]]:
            self._spread(name, _REALMS_OF_WORD[words[name][-1]])
        for name, found in words.items():
            if "client" in self.realms[name] and not {"sv", "server"} & set(found):
                self.sent.add(name)


def _entry_rank(name: str) -> int | None:
    return next((rank for rank, (pattern, _, _) in enumerate(_ENTRIES) if pattern.fullmatch(name.lower())), None)
