"""Which plugins were here first, so that installing one never takes a name from another."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path

from gamemcp import files

VERSION = 1


def first_seen(record: Path, installed: Iterable[str], *, store: bool) -> dict[str, int]:
    """For each plugin, a number that is higher if it appeared at a later start. `store` records the newcomers."""
    try:
        known = {name: int(number) for name, number in json.loads(record.read_bytes())["plugins"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        known = {}
    updated = dict.fromkeys(installed, max(known.values(), default=0) + 1) | known
    if store and updated != known:
        with contextlib.suppress(OSError):
            files.write_atomic(record, json.dumps({"version": VERSION, "plugins": updated}), sync=False)
    return updated
