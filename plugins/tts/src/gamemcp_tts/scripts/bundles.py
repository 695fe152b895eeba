"""Between the one text that the game holds and the files that its author edits."""

from functools import cache, lru_cache

from gamemcp import ToolError
from gamemcp_tts.scripts import lua_bundles, xml_bundles
from gamemcp_tts.scripts.parts import ROOT, InseparableError, Kind, Parts, Reader, Sources, normalised


def bundle(kind: Kind, text: str, read: Reader, old: str = "") -> str:
    """Raises ToolError, naming a file that is missing, unless `old`, the script that this replaces, lacked it too."""

    def join(root: str, sources: Sources) -> str:
        return lua_bundles.bundle(root, sources, plain_old) if kind == "lua" else xml_bundles.bundle(root, sources)

    @cache
    def lacking_before() -> set[str]:
        files = unbundle(kind, old).files
        join(files[ROOT], sources := Sources(files.get, lambda path: True))
        return sources.lacking

    plain_old = normalised(old)
    joined = join(normalised(text), Sources(read, lambda path: path in lacking_before()))
    return joined.replace("\n", "\r\n") if "\r" in old and old.count("\r\n") == old.count("\n") > 0 else joined


@lru_cache(maxsize=64)
def unbundle(kind: Kind, text: str) -> Parts:
    """A text that cannot be taken apart is its own only file. The result is shared, so do not change it."""
    split = lua_bundles.unbundle if kind == "lua" else xml_bundles.unbundle
    try:
        return split(normalised(text))
    except (InseparableError, ToolError):
        return Parts({ROOT: normalised(text)})


def comparable(kind: Kind, text: str) -> str:
    """A source file, less the differences that do not survive bundling."""
    return normalised(text) if kind == "lua" else xml_bundles.respelled(normalised(text))
