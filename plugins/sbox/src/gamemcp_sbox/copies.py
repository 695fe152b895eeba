"""Copies of the files that a call replaces. They are not beside the file, where git and the editor would find them."""

import re
import time
from pathlib import Path

from gamemcp import ToolError, files

_KEPT = 100


def keep_copy(name: str, content: bytes, folder: Path) -> Path:
    """Raises ToolError if it cannot be written. The folder keeps the latest 100."""
    plain_name = re.sub(r"[^\w. -]", "_", name)[-80:]
    copy = folder / f"{time.time_ns()}-{plain_name}"
    try:
        files.write_atomic(copy, content)
    except OSError as error:
        message = f"Cannot keep a copy of {name} in {folder}: {error.strerror}. Nothing was written."
        raise ToolError("os_error", message, cause="environment", executed=False) from None
    for old in sorted(folder.glob("[0-9]*"))[:-_KEPT]:
        old.unlink(missing_ok=True)
    return copy
