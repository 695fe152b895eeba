"""From the name that the game gives a Lua file to that file on disk."""

import re
from pathlib import Path
from typing import Any

from gamemcp_gmod.wire import objects_in


def add_files(errors: list[dict[str, Any]], game_dir: Path) -> None:
    """Give each error and frame its `file`, where that is on disk and not inside a workshop archive."""
    roots = [game_dir, *sorted((game_dir / "addons").glob("*/"))]
    found: dict[str, Path | None] = {}
    for place in [*errors, *(frame for entry in errors for frame in objects_in(entry.get("stack")))]:
        source = str(place.get("source", ""))
        if source not in found:
            found[source] = _on_disk(source, roots)
        if found[source] is not None:
            place["file"] = found[source]


def _on_disk(source: str, roots: list[Path]) -> Path | None:
    if len(source) > 250 or not re.fullmatch(r"[^/\\:\0][^\\:\0]*\.lua", source) or ".." in source.split("/"):
        return None
    candidates = (root / folder / source for root in roots for folder in ("", "lua", "gamemodes"))
    return next((path for path in candidates if path.is_file()), None)
