"""Writing files without ever leaving half of one."""

import os
import secrets
import shutil
import time
from pathlib import Path

__all__ = ["back_up", "write_atomic"]


def write_atomic(path: Path, content: str | bytes, *, private: bool = False, sync: bool = True) -> None:
    """Replace a file whole or not at all, making its folder if need be. Text is written as UTF-8, newlines as given.

    A link is followed, and an existing file keeps its permissions.

    Args:
        private: Only the user may read a new file.
        sync: Wait for the disk, so that the content survives a power cut and not only a crash.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.tmp")
    mode = 0o600 if private else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    except OSError as error:
        # A failed write names no file, and a failed open would name the temporary one.
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def back_up(path: Path) -> Path:
    """Copy a file to a new dated name beside it, and give that name."""
    stem = f"{path.name}.{time.strftime('%Y%m%d-%H%M%S')}"
    copy = path.with_name(f"{stem}.bak")
    number = 1
    while copy.exists():
        number += 1
        copy = path.with_name(f"{stem}-{number}.bak")
    shutil.copy2(path, copy)
    return copy
