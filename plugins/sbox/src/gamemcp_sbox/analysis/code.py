"""What C#, Razor and the engine's text formats declare and mention. They are searched as text, not parsed."""

import re
from collections.abc import Iterator
from functools import cached_property

_CLASS = re.compile(r"class\s+@?(\w+)")
_OTHER_NAMES = (re.compile(r"Alias\s*\(([^)]*)\)"), re.compile(r"ClassName\s*\(([^)]*)\)"))
_EXTENSIONS = (re.compile(r'Extension\s*=\s*"(\w+)"'), re.compile(r'GameResource\s*\(\s*"[^"]*"\s*,\s*"(\w+)"'))
_SCENE_ENDING = re.compile(r'\.(?:prefab|scene)"')
_LITERAL = re.compile(r'"([^"]*)"')
_WHOLE_PATH = re.compile(r"[\w /\\.-]+")


class Text:
    """`is_cut` says that it is only the start of its file."""

    def __init__(self, text: str, *, is_cut: bool = False) -> None:
        self.text = text
        self.is_cut = is_cut

    @cached_property
    def folded(self) -> str:
        """In lower case, with paths as the engine spells them, and with the same lines."""
        return self.text.lower().replace("\\\\", "/").replace("\\", "/")

    @cached_property
    def classes(self) -> set[str]:
        """In lower case, with the other names that attributes give them. The engine ignores their namespaces."""
        names = [found[1] for found in _CLASS.finditer(self.text) if not in_comment(self.text, found.start())]
        for pattern in _OTHER_NAMES:
            names += [name for arguments in pattern.findall(self.text) for name in _LITERAL.findall(arguments)]
        return {name.rpartition(".")[2].lower() for name in names}

    @cached_property
    def extensions(self) -> set[str]:
        """Those of the resource types that it declares."""
        return {found.lower() for pattern in _EXTENSIONS for found in pattern.findall(self.text)}

    @cached_property
    def scene_paths(self) -> list[tuple[str, int]]:
        """Each literal that is a whole path of a scene or prefab, with its line."""
        text, paths = self.text, []
        for found in _SCENE_ENDING.finditer(text):
            start = text.rfind('"', 0, found.start())
            path = text[start + 1 : found.end() - 1].replace("\\\\", "/")
            joined = text[max(0, start - 3) : start].rstrip().endswith("+")
            if _WHOLE_PATH.fullmatch(path) and path[0] != "." and not joined and not in_comment(text, start):
                paths.append((path, text.count("\n", 0, start) + 1))
        return paths

    def lines(self, pattern: re.Pattern[str], sign: str, *, folded: bool) -> Iterator[tuple[int, str]]:
        """The number and text of each line with a match outside comments. Only lines with `sign` in them are tried."""
        text = self.folded
        number, start = 0, 0
        while (found := text.find(sign, start)) >= 0:
            number += text.count("\n", start, found) + 1
            start = text.find("\n", found) + 1 or len(text) + 1
            line = text[text.rfind("\n", 0, found) + 1 : start] if folded else self._lines[number - 1]
            if pattern.search(line) and not in_comment(text, found):
                yield number, self._lines[number - 1].strip()[:200]

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")


def in_comment(text: str, position: int) -> bool:
    """Only comments that start a line are seen, since `//` and `/*` also occur within strings."""
    if text[text.rfind("\n", 0, position) + 1 : position].lstrip().startswith("//"):
        return True
    opened = text.rfind("/*", 0, position)
    if opened < 0 or text.find("*/", opened, position) >= 0:
        return False
    return not text[text.rfind("\n", 0, opened) + 1 : opened].strip()
