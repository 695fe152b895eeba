"""Reading one file, and noticing when it changes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gamemcp import ToolError, files
from gamemcp_sbox.model import MAX_DEPTH, SHAPE_ERRORS

MAX_FILE_BYTES = 512 * 2**20
# White space and byte order marks, in any of JSON's encodings.
_LEADING_BYTES = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"


def invalid(path: Path, problem: str, code: str = "invalid_scene") -> ToolError:
    return ToolError(code, f"{path} {problem}", cause="state", details={"file": str(path)})


def too_deep(path: Path) -> ToolError:
    return invalid(path, f"is nested more than {MAX_DEPTH} deep, which is the limit. Flatten it.", "nested_too_deep")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns what data of the wrong shape raises into an error that names the file."""
    try:
        yield
    except RecursionError:
        raise too_deep(path) from None
    except SHAPE_ERRORS as error:
        reason = f"{type(error).__name__}: {error}"[:300]
        raise invalid(path, f"is not laid out as a scene or prefab ({reason}). Save it again in the editor.") from None


class Version:
    """One state of a file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = files.stamp(path)
        self._settled = self._stamp is not None and self._stamp.settled

    def read(self) -> dict[str, Any]:
        """The file's JSON, which is a scene or a prefab."""
        if self.path.stat().st_size > MAX_FILE_BYTES:
            raise invalid(self.path, f"is larger than {MAX_FILE_BYTES >> 20} MB, which is the limit.", "too_large")
        with self.path.open("rb") as stream:
            if stream.read(1024).lstrip(_LEADING_BYTES)[:1] not in (b"{", b""):
                problem = "does not start as a scene or prefab does. It may be compiled, half merged, or not a scene."
                raise invalid(self.path, problem)
        content = self.path.read_bytes()
        try:
            document = json.loads(content)
        except RecursionError:
            raise too_deep(self.path) from None
        except ValueError as error:
            problem = f"is not valid JSON ({error}). It may be cut short, half merged, compiled, or not a scene."
            raise invalid(self.path, problem) from None
        if not isinstance(document, dict) or not (
            isinstance(document.get("GameObjects"), list) or isinstance(document.get("RootObject"), dict)
        ):
            raise invalid(self.path, "is not a scene or prefab: it has neither GameObjects nor a RootObject.")
        return document

    def is_current(self) -> bool:
        return self._settled and files.stamp(self.path) == self._stamp
