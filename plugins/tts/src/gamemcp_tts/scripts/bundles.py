"""Between the one text that the game holds and the files that its author edits."""

from functools import lru_cache

from gamemcp import ToolError
from gamemcp_tts.scripts import lua_bundles, xml_bundles
from gamemcp_tts.scripts.parts import ROOT, InseparableError, Kind, Parts, Reader, is_portable, normalised


def bundle(kind: Kind, text: str, read: Reader) -> str:
    """Raises ToolError, naming what is missing."""
    join = lua_bundles.bundle if kind == "lua" else xml_bundles.bundle
    return join(normalised(text), read)


@lru_cache(maxsize=16)
def unbundle(kind: Kind, text: str) -> Parts:
    """A text that cannot be taken apart is its own only file. The result is shared, so do not change it."""
    split = lua_bundles.unbundle if kind == "lua" else xml_bundles.unbundle
    try:
        return split(normalised(text))
    except InseparableError:
        return Parts({ROOT: normalised(text)})


def editable_files(kind: Kind, text: str) -> dict[str, str]:
    """Like `unbundle`, but the text stays whole unless its files can be saved and bundled again without loss."""
    files = unbundle(kind, text).files
    try:
        if all(is_portable(path) for path in files if path != ROOT):
            again = bundle(kind, files[ROOT], files.get)
            if unbundle(kind, again).files == files:
                return dict(files)
    except ToolError:
        pass
    return {ROOT: normalised(text)}
