"""`require` in the format of luabundle, and the older `#include`."""

import re
from collections.abc import Iterator

from gamemcp_tts.scripts import parts
from gamemcp_tts.scripts.parts import ROOT, Budget, InseparableError, Parts, Reader

_HEADER = "-- Bundled by luabundle "
_ROOT_MODULE = "__root"
_OPENING = '__bundle_register("{}", function(require, _LOADED, __bundle_register, __bundle_modules)'
_CLOSING = "end)"
_ENTRY = f'return __bundle_require("{_ROOT_MODULE}")'
# The header and the names are what editors look for when they unbundle.
_LOADER = """-- Bundled by luabundle {"version":"1.6.0"}
local __bundle_modules, __bundle_loaded, __bundle_loading = {}, {}, {}
local function __bundle_register(name, body)
  __bundle_modules[name] = __bundle_modules[name] or body
end
local function __bundle_require(name)
  if not __bundle_loaded[name] and not __bundle_loading[name] then
    local body = __bundle_modules[name] or error("module '" .. tostring(name) .. "' is not in the bundle")
    __bundle_loading[name] = true
    __bundle_loaded[name] = body(__bundle_require, __bundle_loaded, __bundle_register, __bundle_modules)
    __bundle_loading[name] = nil
  end
  return __bundle_loaded[name]
end"""

_SUFFIXES = (".ttslua", ".lua")
_REGISTRATION = re.compile(r'__bundle_register\("([^"]+)", function\(')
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


def bundle(text: str, read: Reader) -> str:
    if text.lstrip().startswith(_HEADER):
        return text
    budget = Budget()
    modules = {_ROOT_MODULE: _expand(text, ROOT, read, budget, set())}
    unscanned = [] if _OWN_REQUIRE.search(text) else [_ROOT_MODULE]
    while unscanned:
        needed_by = unscanned.pop()
        for name in _required(modules[needed_by]):
            if name not in modules:
                path = _module_path(name)
                if (source := read(path)) is None:
                    raise parts.not_found(f'require("{name}")', path, _module_path(needed_by))
                modules[name] = _expand(source, path, read, budget, set())
                unscanned.append(name)
    if len(modules) == 1:
        return modules[_ROOT_MODULE]
    sections = (f"{_OPENING.format(name)}\n{source}\n{_CLOSING}" for name, source in modules.items())
    return "\n".join([_LOADER, *sections, _ENTRY])


def unbundle(text: str) -> Parts:
    found = Parts()
    lines = list(enumerate(text.split("\n"), 1))
    for path, body in _modules(lines) if text.lstrip().startswith(_HEADER) else [(ROOT, lines)]:
        _collapse(body, path, found, 0)
    if ROOT not in found.files:
        raise InseparableError
    return found


def _module_path(name: str) -> str:
    return ROOT if name == _ROOT_MODULE else name.replace(".", "/") + ".lua"


def _required(text: str) -> Iterator[str]:
    for found in _REQUIRE.finditer(text) if "require" in text else ():
        if quoted := found["name"]:
            name = quoted[2:-2] if quoted.startswith("[") else quoted[1:-1]
            if '"' in name or "\\" in name:
                raise parts.bundle_error(f"Cannot bundle require({quoted}). Separate folders with dots or slashes.")
            yield name


def _expand(text: str, path: str, read: Reader, budget: Budget, included: set[str], depth: int = 0) -> str:
    budget.spend_on_file(text, depth)
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if found := _INCLUDE.fullmatch(line):
            target = parts.include_path(found[1], path, _SUFFIXES)
            if target in included:
                # As in the editors, a file goes in once.
                lines[index] = ""
                continue
            included.add(target)
            if (source := read(target)) is None:
                raise parts.not_found(line.strip(), target, path)
            body = _expand(source, target, read, budget, included, depth + 1)
            if found[1].startswith("<"):
                body = f"do\n{body}\nend"
            lines[index] = f"----{line}\n{body}\n----{line}"
    return "\n".join(lines)


def _modules(lines: list[Line]) -> Iterator[tuple[str, list[Line]]]:
    last = max(index for index, (_, line) in enumerate(lines) if line.strip())
    if lines[last][1].strip() != _ENTRY:
        raise InseparableError
    starts = [(index, found[1]) for index, (_, line) in enumerate(lines) if (found := _REGISTRATION.match(line))]
    for (start, name), (end, _) in zip(starts, [*starts[1:], (last, "")], strict=False):
        if lines[end - 1][1].strip() != _CLOSING:
            raise InseparableError
        yield _module_path(name), lines[start + 1 : end - 1]


def _collapse(lines: list[Line], path: str, found: Parts, depth: int) -> None:
    """Put each `#include` back in the place of what it brought in."""
    if depth > parts.MAX_NESTING:
        raise InseparableError
    markers = {index: marker for index, (_, line) in enumerate(lines) if (marker := _MARKER.fullmatch(line))}
    closing = parts.closing_markers((index, marker[0]) for index, marker in markers.items())
    kept: list[str] = []
    index = 0
    while index < len(lines):
        number, line = lines[index]
        if index in closing:
            line, written = markers[index].groups()
            body = lines[index + 1 : closing[index]]
            if written.startswith("<") and len(body) > 1 and (body[0][1], body[-1][1]) == ("do", "end"):
                body = body[1:-1]
            _collapse(body, parts.include_path(written, path, _SUFFIXES), found, depth + 1)
            index = closing[index]
        kept.append(line)
        found.origins[number] = (path, len(kept))
        index += 1
    found.add(path, "\n".join(kept))
