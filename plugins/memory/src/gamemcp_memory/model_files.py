"""Where the embedding model's files are, and their download from Hugging Face."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gamemcp import Host, ToolError
from gamemcp_memory.settings import MemorySettings

NAME = "all-MiniLM-L6-v2"
_REPOSITORY = f"Xenova/{NAME}"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


class ModelFiles(NamedTuple):
    tokenizer: Path
    network: Path


def folder_for(host: Host[MemorySettings]) -> Path:
    return host.settings.model_dir or host.cache_dir / NAME


def find(folder: Path) -> ModelFiles | None:
    for network in (folder / "onnx" / "model.onnx", folder / "model.onnx"):
        files = ModelFiles(folder / "tokenizer.json", network)
        if all(path.is_file() for path in files):
            return files
    return None


def require(folder: Path) -> ModelFiles:
    if files := find(folder):
        return files
    raise unavailable(
        f"{folder} lacks tokenizer.json or model.onnx. Put those of {_REPOSITORY} there, or unset memory.model_dir."
    )


def download(folder: Path, report: Callable[[int, int], None] = lambda done, total: None) -> None:
    """Fetch the model into a folder, reporting bytes. A file appears under its name only once it is whole."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm  # type: ignore[import-untyped, unused-ignore]

    class Bar(tqdm):  # type: ignore[misc, type-arg, unused-ignore]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            report(self.n, self.total or 0)

    try:
        for name in ("tokenizer.json", "onnx/model.onnx"):
            hf_hub_download(_REPOSITORY, name, revision=_REVISION, local_dir=folder, token=False, tqdm_class=Bar)
    except Exception as error:  # The hub, its HTTP client and its transfer library share no base class.
        reason = str(error).strip().partition("\n")[0][:200]
        raise unavailable(
            f"{_REPOSITORY} could not be downloaded from Hugging Face ({reason}). "
            "Run 'gamemcp setup memory' when online, or set memory.model_dir to a copy."
        ) from None


def unavailable(message: str) -> ToolError:
    return ToolError("model_unavailable", message, cause="environment")
