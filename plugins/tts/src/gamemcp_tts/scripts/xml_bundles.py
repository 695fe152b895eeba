"""`<Include src="..."/>` in UI files."""

import re

from gamemcp_tts.scripts import parts
from gamemcp_tts.scripts.parts import ROOT, InseparableError, Parts, Sources

_SUFFIXES = (".xml",)
_ATTRIBUTE = r"""\s++(?!src\b)[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+')"""
# Comments and CDATA are matched only to be stepped over.
_INCLUDE = re.compile(
    rf"""<!--.*?(?:-->|\Z) | <!\[CDATA\[.*?(?:\]\]>|\Z)
    | <Include (?:{_ATTRIBUTE})*+ \s++ src \s*+=\s*+ (["'])(?P<path>[^"<>\n]{{1,500}}?)\1 (?:{_ATTRIBUTE})*+ \s*+
      (?: /> | >\s*+</Include\s*+> )""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_MARKER = re.compile(r"<!-- include ([^<>\n]{1,500}) -->")


def bundle(text: str, sources: Sources) -> str:
    return _expand(text, [ROOT], sources)


def unbundle(text: str) -> Parts:
    found, again = Parts(), Parts()
    _collapse(text, ROOT, found, 0)
    if len(found.files) > 1:
        # Editors indent what they include in their own ways, so it is the files that must come back, not the text.
        _collapse(bundle(found.files[ROOT], Sources(found.files.get, lambda path: True)), ROOT, again, 0)
        if again.files != found.files:
            raise InseparableError
    return found


def respelled(text: str) -> str:
    """With every include spelled as unbundling gives it back."""
    return _INCLUDE.sub(lambda found: _tag(found["path"]) if found["path"] else found[0], text)


def _tag(path: str) -> str:
    return f'<Include src="{path}"/>'


def _expand(text: str, chain: list[str], sources: Sources) -> str:
    sources.spend_on_file(text, len(chain) - 1)

    def replace(found: re.Match[str]) -> str:
        if found["path"] is None:
            return found[0]
        target = parts.include_path(found["path"], chain[-1], _SUFFIXES)
        if target in chain:
            raise parts.bundle_error(f"{target} includes itself, through {chain[-1]}. Remove one of the includes.")
        if (source := sources.get(target, found[0], chain[-1])) is None:
            return found[0]
        marker, indent = f"<!-- include {found['path']} -->", _indent_before(text, found.start())
        lines = [*_expand(source, [*chain, target], sources).split("\n"), marker]
        sources.spend(len(indent) * len(lines))
        return "\n".join([marker, *(indent + line if line else line for line in lines)])

    return _INCLUDE.sub(replace, text)


def _collapse(text: str, path: str, found: Parts, depth: int) -> None:
    if depth > parts.MAX_NESTING:
        raise InseparableError
    markers = list(_MARKER.finditer(text))
    closing = parts.closing_markers((index, marker[0]) for index, marker in enumerate(markers))
    kept: list[str] = []
    position = 0
    for index, opening in enumerate(markers):
        if index in closing and opening.start() >= position:
            end = markers[closing[index]]
            indent = _indent_before(text, end.start())
            body = text[opening.end() : end.start() - len(indent)].removeprefix("\n").removesuffix("\n")
            body = "\n".join(line.removeprefix(indent) for line in body.split("\n"))
            _collapse(body, parts.include_path(opening[1], path, _SUFFIXES), found, depth + 1)
            kept += [text[position : opening.start()], _tag(opening[1])]
            position = end.end()
    found.add(path, "".join([*kept, text[position:]]))


def _indent_before(text: str, position: int) -> str:
    """Empty unless there is only white space between the start of the line and `position`."""
    start = position
    while start > 0 and text[start - 1] in " \t":
        start -= 1
    return text[start:position] if start == 0 or text[start - 1] == "\n" else ""
