"""`require` in the format of luabundle, and the older `#include`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from gamemcp import ToolError
from gamemcp_tts.scripts import parts
from gamemcp_tts.scripts.parts import AFTER, BEFORE, LOADER, ROOT, InseparableError, Parts, Sources

_HEADER = "-- Bundled by luabundle "
# The header and the names are what editors look for when they unbundle.
_LOADER = """-- Bundled by luabundle {"version":"1.6.0"}
local __bundle_modules, __bundle_loaded, __bundle_loading = {}, {}, {}
local function __bundle_register(name, body)
  __bundle_modules[name] = __bundle_modules[name] or body
end
local function __bundle_require(name)
  if not __bundle_loaded[name] and not __bundle_loading[name] then
    local body = assert(__bundle_modules[name], "module '" .. tostring(name) .. "' is not in the bundle")
    __bundle_loading[name] = true
    __bundle_loaded[name] = body(__bundle_require, __bundle_loaded, __bundle_register, __bundle_modules)
    __bundle_loading[name] = nil
  end
  return __bundle_loaded[name]
end
"""

_SUFFIXES = (".ttslua", ".lua")
_OPENING_WORDS = '", function(require, _LOADED'
_OPENING_END = re.compile(re.escape(_OPENING_WORDS) + r"[^)\n]*\)[ \t]*\n")
_OPENING_START = re.compile(r'[ \t]*(?P<register>\w+)\("(?P<name>[^"]+)')
_REPEATED = "-- Included above: "
_INCLUDE = re.compile(r"[ \t]*#include[ \t]+(\S.*)")
_MARKER = re.compile(r"----([ \t]*#include[ \t]+(\S.*))")
# Other bundlers, such as TypeScriptToLua, bring a `require` of their own.
_OWN_REQUIRE = re.compile(r"^(?:local )?function require\(", re.MULTILINE)
# Comments and strings are matched only to be stepped over.
_REQUIRE = re.compile(
    r"""(?:--)?\[(=*)\[.*?(?:\]\1\]|\Z) | --[^\n]* | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'?
    | (?<![\w:]) (?<![^.]\.) require \s*+ (?P<bracket>\(\s*+)? (?P<name>"[^"\n]+"|'[^'\n]+'|\[\[[^\]\n]{1,500}\]\])
      (?(bracket)\s*+\))""",
    re.DOTALL | re.VERBOSE,
)

Line = tuple[int, str]


@dataclass(frozen=True)
class Unit:
    """A stretch of a script that must compile by itself."""

    text: str
    first_line: int = 1
    is_module: bool = False


@dataclass(frozen=True)
class _Section:
    opening: str
    body: str
    closing: str = "\nend)\n"


@dataclass(frozen=True)
class _Bundle:
    """A bundle's text, cut up so that joining the pieces gives it back exactly."""

    before: str
    loader: str
    sections: Mapping[str, _Section]
    entry: str
    after: str
    root: str = "__root"
    register: str = "__bundle_register"

    def text(self) -> str:
        modules = (section.opening + section.body + section.closing for section in self.sections.values())
        return "".join([self.before, self.loader, *modules, self.entry, self.after])

    def path_of(self, name: str) -> str:
        return ROOT if name == self.root else name.replace(".", "/") + ".lua"

    def numbered(self) -> Iterator[tuple[str, str, int]]:
        """Each module's name and body, and the line on which that starts."""
        line = 1 + self.before.count("\n") + self.loader.count("\n")
        for name, section in self.sections.items():
            yield name, section.body, line + 1
            line += 1 + _line_breaks(section.body) + section.closing.count("\n")

    def section(self, name: str, body: str) -> _Section:
        if name in self.sections:
            return _Section(self.sections[name].opening, body, self.sections[name].closing)
        return _Section(
            f'{self.register}("{name}", function(require, _LOADED, {self.register}, __bundle_modules)\n', body
        )


_NEW_BUNDLE = _Bundle("", _LOADER, {}, 'return __bundle_require("__root")', "")


def bundle(text: str, sources: Sources, old: str) -> str:
    """If `old` is a bundle, the result keeps its loader, names and order, and what it only requires dynamically."""
    if _parse(text) is not None:
        return text
    frame = _parse(old) or _NEW_BUNDLE
    bodies = {frame.root: _expand(text, ROOT, sources, set())}
    wanted = [(name, ROOT) for name in [*_required(bodies[frame.root]), *_never_named(frame)]]
    for name, needed_by in wanted:
        path = frame.path_of(name)
        if '"' in name or "\\" in name:
            if name not in old:
                raise parts.bundle_error(f"Cannot bundle require({name!r}). Separate folders with dots or slashes.")
        elif name not in bodies and (source := sources.get(path, f'require("{name}")', needed_by)) is not None:
            bodies[name] = _expand(source, path, sources, set())
            wanted += [(required, path) for required in _required(bodies[name])]
    if frame is _NEW_BUNDLE and len(bodies) == 1:
        return bodies[frame.root]
    sections = {name: frame.section(name, bodies[name]) for name in [*frame.sections, *bodies] if name in bodies}
    before, after = (parts.normalised(sources.read(path) or "") for path in (BEFORE, AFTER))
    return replace(frame, before=before and before + "\n", sections=sections, after=after).text()


def unbundle(text: str) -> Parts:
    found = Parts()
    if (frame := _parse(text)) is None:
        _add_module(found, ROOT, text, 1)
        if len(found.files) > 1 and _parse(found.files[ROOT]) is not None:
            raise InseparableError
        return found
    found.loader = frame.loader
    found.spans.append((1 + frame.before.count("\n"), LOADER, 1))
    if frame.before:
        found.add(BEFORE, frame.before.removesuffix("\n"))
        found.spans.append((1, BEFORE, 1))
    for name, body, line in frame.numbered():
        _add_module(found, frame.path_of(name), body, line)
    if frame.after:
        found.add(AFTER, frame.after)
        found.spans.append((1 + text.count("\n") - frame.after.count("\n"), AFTER, 1))
    return found


def units(text: str) -> Iterator[Unit]:
    """Each module apart, so that an error is found in its own file; then the rest, with the modules left blank."""
    if (frame := _parse(text)) is None:
        yield Unit(text)
        return
    yield from (Unit(body, line, is_module=True) for _, body, line in frame.numbered())
    if frame.before or frame.after:
        blank = {name: frame.section(name, "\n" * body.count("\n")) for name, body, _ in frame.numbered()}
        yield Unit(replace(frame, sections=blank).text())


# These two are asked about the same few modules for each of hundreds of scripts.
@lru_cache(maxsize=256)
def mentions_include(text: str) -> bool:
    return "#include" in text


@lru_cache(maxsize=256)
def _line_breaks(text: str) -> int:
    return text.count("\n")


def without_includes(text: str) -> str:
    return "\n".join("" if _INCLUDE.fullmatch(line) else line for line in text.split("\n"))


@lru_cache(maxsize=8)
def _parse(text: str) -> _Bundle | None:
    """By its shape, since the header may be missing, and the root and the loader's functions may have any name."""
    openings = []
    line_start = 0
    for end in _matches(_OPENING_END, text, _OPENING_WORDS):
        line_start = text.rfind("\n", line_start, end.start()) + 1
        if start := _OPENING_START.fullmatch(text, line_start, end.start()):
            openings.append((line_start, end.end(), start["name"], start["register"]))
    if not openings:
        return None
    head, register = text[: openings[0][0]], openings[0][3]
    declared = re.search(rf"^[ \t]*local (\w+), \w+, {register}, \w+ =", head, re.MULTILINE)
    require = declared[1] if declared else "__bundle_require"
    calls = _matches(re.compile(rf'{require}\("([^"\n]+)"\)'), text, f'{require}("', len(head))
    entries = [(call.start(), call.end(), call[1], "") for call in calls]
    sections: dict[str, _Section] = {}
    current, depth = openings[0], 0
    for position, end_of_line, name, is_opening in sorted([*openings[1:], *entries]):
        start_of_line = text.rfind("\n", 0, position) + 1
        if (closing := _closing_before(text, start_of_line)) is None:
            # A module that is itself a bundle opens after its own loader.
            depth += bool(is_opening)
        elif depth:
            depth -= not is_opening
        elif closing < current[1] or current[2] in sections:
            return None
        else:
            pieces = text[current[0] : current[1]], text[current[1] : closing], text[closing:start_of_line]
            sections[current[2]] = _Section(*pieces)
            current = (start_of_line, end_of_line, name, is_opening)
            if not is_opening:
                before, loader = _split_head(head, register)
                after = text[end_of_line:] if text[end_of_line:].strip() else ""
                entry = text[start_of_line : len(text) - len(after)]
                return _Bundle(before, loader, sections, entry, after, name, register) if name in sections else None
    return None


def _matches(pattern: re.Pattern[str], text: str, words: str, position: int = 0) -> Iterator[re.Match[str]]:
    """For a pattern that starts with `words`. Looking for those is many times faster than its own search."""
    while (position := text.find(words, position)) >= 0:
        if found := pattern.match(text, position):
            yield found
        position += len(words)


def _closing_before(text: str, position: int) -> int | None:
    """Where the line `end)` starts, with its line break, if that is the last line above that is not blank."""
    while position and text[position - 1].isspace():
        position -= 1
    start = text.rfind("\n", max(0, position - 80), position)
    return start if start >= 0 and text[start:position].strip() == "end)" else None


def _split_head(head: str, register: str) -> tuple[str, str]:
    start = re.search(rf"^[ \t]*(?:{_HEADER}|local [\w ,]*\b(?:{register}|__bundle_\w+)\b)", head, re.MULTILINE)
    before = head[: start.start()] if start else ""
    return (before, head[len(before) :]) if before.strip() else ("", head)


def _never_named(frame: _Bundle) -> list[str]:
    """Modules that no literal `require` leads to. Their names are computed, so they must stay."""
    named, pending = {frame.root}, [frame.root]
    while pending:
        section = frame.sections.get(pending.pop())
        pending += (new := set(_required(section.body) if section else ()) - named)
        named |= new
    return [name for name in frame.sections if name not in named]


@lru_cache(maxsize=256)
def _required(text: str) -> tuple[str, ...]:
    if "require" not in text or _OWN_REQUIRE.search(text) or _OPENING_WORDS in text:
        return ()
    quoted = (found["name"] for found in _REQUIRE.finditer(text) if found["name"])
    return tuple(name[2:-2] if name.startswith("[") else name[1:-1] for name in quoted)


def _expand(text: str, path: str, sources: Sources, included: set[str], depth: int = 0) -> str:
    sources.spend_on_file(text, depth)
    if not mentions_include(text):
        return text
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if found := _INCLUDE.fullmatch(line):
            target = parts.include_path(found[1], path, _SUFFIXES)
            if target in included:
                # As in the editors, a file goes in once.
                lines[index] = _REPEATED + line
            elif (source := sources.get(target, line.strip(), path)) is not None:
                included.add(target)
                body = _expand(source, target, sources, included, depth + 1)
                if body and found[1].startswith("<"):
                    body = f"do\n{body}\nend"
                lines[index] = "\n".join(filter(None, [f"----{line}", body, f"----{line}"]))
    return "\n".join(lines)


def _add_module(found: Parts, path: str, body: str, first_line: int) -> None:
    """Its includes become files of their own only if joining them again gives the same lines, blank ones aside."""
    if mentions_include(body):
        own = Parts()
        try:
            _collapse(list(enumerate(body.split("\n"), first_line)), path, own, 0)
            again = _expand(own.files[path], path, Sources(own.files.get, lambda path: True), set())
        except (InseparableError, ToolError):
            again = ""
        is_same = [*filter(None, again.split("\n"))] == [*filter(None, body.split("\n"))]
        if is_same and all(found.files.get(name, text) == text for name, text in own.files.items()):
            found.files |= own.files
            found.spans += own.spans
            return
    found.add(path, body)
    found.spans.append((first_line, path, 1))


def _collapse(lines: list[Line], path: str, found: Parts, depth: int) -> None:
    """Put each `#include` back in the place of what it brought in."""
    if depth > parts.MAX_NESTING:
        raise InseparableError
    markers = {index: marker for index, (_, line) in enumerate(lines) if (marker := _MARKER.fullmatch(line))}
    closing = parts.closing_markers((index, marker[0]) for index, marker in markers.items())
    found.spans += [(number, path, 1) for number, _ in lines[:1]]
    kept: list[str] = []
    index = 0
    while index < len(lines):
        line = lines[index][1]
        if index in closing:
            line, written = markers[index].groups()
            body = lines[index + 1 : closing[index]]
            if written.startswith("<") and len(body) > 1 and (body[0][1], body[-1][1]) == ("do", "end"):
                body = body[1:-1]
            _collapse(body, parts.include_path(written, path, _SUFFIXES), found, depth + 1)
            index = closing[index]
            found.spans.append((lines[index][0], path, len(kept) + 1))
        elif line.startswith(_REPEATED) and _INCLUDE.fullmatch(line, len(_REPEATED)):
            line = line.removeprefix(_REPEATED)
        kept.append(line)
        index += 1
    found.add(path, "\n".join(kept))
