"""Lends the embedding model to the core's search for tools."""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import anyio
import numpy as np

from gamemcp import Host, files
from gamemcp_memory.embedder import Embedder, Vectors
from gamemcp_memory.model_files import ModelFiles
from gamemcp_memory.settings import MemorySettings

_BATCH = 32


class ToolSimilarity:
    """The tools' vectors are kept on disk, since making them all takes some seconds."""

    def __init__(self, host: Host[MemorySettings], model: ModelFiles) -> None:
        self._host = host
        self._model = model
        self._embedder: Embedder | None = None
        self._vectors: dict[str, Vectors] = {}
        self._lock = anyio.Lock()

    async def __call__(self, query: str, texts: Sequence[str]) -> list[float]:
        async with self._lock:
            # The process must not exit with a thread inside ONNX Runtime, hence the shields.
            with anyio.CancelScope(shield=True):
                embedder = self._embedder = self._embedder or await self._host.in_thread(self._load)
            keys = [hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24] for text in texts]
            missing = [(key, text) for key, text in zip(keys, texts, strict=True) if key not in self._vectors]
            for start in range(0, len(missing), _BATCH):
                await anyio.sleep(0)
                names, batch = zip(*missing[start : start + _BATCH], strict=True)
                with anyio.CancelScope(shield=True):
                    self._vectors.update(zip(names, await self._host.in_thread(embedder.embed_all, batch), strict=True))
            table = np.array([self._vectors[key] for key in keys])
            with anyio.CancelScope(shield=True):
                if missing:
                    await self._host.in_thread(self._store, embedder, keys, table)
                asked = await self._host.in_thread(embedder.embed, query)
        return [float(cosine) for cosine in np.vecdot(table, asked)]

    def _load(self) -> Embedder:
        embedder = Embedder(self._model)
        with (
            suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
            np.load(self._file(embedder)) as kept,
        ):
            self._vectors = dict(zip(kept["keys"].tolist(), kept["vectors"], strict=True))
        return embedder

    def _store(self, embedder: Embedder, keys: list[str], table: Vectors) -> None:
        np.savez(packed := io.BytesIO(), keys=keys, vectors=table)
        with suppress(OSError):
            files.write_atomic(self._file(embedder), packed.getvalue(), sync=False)

    def _file(self, embedder: Embedder) -> Path:
        return self._host.cache_dir / f"tools-{embedder.id}.npz"
