"""Refusing a script that the game could not load, before anything is sent or written."""

import re
from collections.abc import Callable
from functools import lru_cache
from xml.parsers import expat

from gamemcp import ToolError
from gamemcp_tts.scripts import lua_bundles
from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.lua_syntax import Problem, find_problem
from gamemcp_tts.scripts.parts import ROOT, Kind, normalised

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*\?>")
# Many scripts bundle the same module.
_lua_problem = lru_cache(maxsize=256)(find_problem)


def check(kind: Kind, text: str, old: str, file_name: Callable[[str], str]) -> None:
    """Raises `syntax_error`. `file_name` gives the caller's name for one of the script's files."""
    found = _find_in_lua(normalised(text), normalised(old)) if kind == "lua" else _find_in_xml(normalised(text), old)
    if found is None:
        return
    path, problem = found
    file = file_name(path)
    lines = unbundle(kind, text).files.get(path, "").split("\n")
    source = "".join(lines[problem.line - 1 : problem.line]).strip()[:200]
    message = f"{file}, line {problem.line}: {problem.message}. Nothing was changed. Fix it and try again."
    details = {"file": file, "line": problem.line, "source": source}
    raise ToolError("syntax_error", message, executed=False, details=details)


def _find_in_lua(text: str, old: str) -> tuple[str, Problem] | None:
    unchanged = {unit.text for unit in lua_bundles.units(old)}
    for unit in lua_bundles.units(text):
        if unit.text not in unchanged and (problem := _lua_problem(unit.text, is_module=unit.is_module)):
            parts, known = unbundle("lua", text), unbundle("lua", old).files
            last_line = unit.first_line + unit.text.count("\n")
            # A block left open in an #include is only noticed further down, so each changed file is tried alone.
            for path in dict.fromkeys(path for line, path, _ in parts.spans if unit.first_line < line <= last_line):
                source = parts.files.get(path, "")
                if source != known.get(path) and (alone := find_problem(lua_bundles.without_includes(source))):
                    return path, alone
            path, line = parts.origin(unit.first_line + problem.line - 1)
            return path, Problem(line, problem.message)
    return None


def _find_in_xml(text: str, old: str) -> tuple[str, Problem] | None:
    # An include may open a tag that another file closes, so only the whole decides.
    if (problem := _xml_problem(text, may_include=_has_include(old))) is None:
        return None
    files = unbundle("xml", text).files
    in_files = ((path, _xml_problem(source, may_include=True)) for path, source in files.items())
    whole = Problem(problem.line, problem.message + (", counting the included lines" if len(files) > 1 else ""))
    return next(((path, found) for path, found in in_files if found), (ROOT, whole))


def _has_include(text: str) -> bool:
    return "<include" in text.lower()


def _xml_problem(text: str, *, may_include: bool) -> Problem | None:
    parser = expat.ParserCreate()
    open_tags: list[tuple[str, int]] = []
    includes: list[int] = []

    def opened(tag: str, attributes: dict[str, str]) -> None:
        open_tags.append((tag, parser.CurrentLineNumber))
        if tag.lower() == "include" and not may_include:
            includes.append(parser.CurrentLineNumber)

    parser.StartElementHandler = opened
    parser.EndElementHandler = lambda tag: open_tags.pop()
    # A UI may have many top elements. Inside ours there can be no DOCTYPE, and so no entity to expand.
    body = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    try:
        parser.Parse(f"<whole-ui>{body}</whole-ui>", True)
    except expat.ExpatError as error:
        message = expat.errors.messages[error.code]
        if message == expat.errors.XML_ERROR_TAG_MISMATCH and len(open_tags) > 1:
            message += ": the <{}> of line {} is still open".format(*open_tags[-1])
        elif message == expat.errors.XML_ERROR_INVALID_TOKEN:
            message += ". Values go in quotes, & and < are written &amp; and &lt;, and a comment may not hold --"
        return Problem(min(error.lineno, text.rstrip().count("\n") + 1), message)
    return Problem(includes[0], 'the game does not know <Include>: write <Include src="file"/>') if includes else None
