"""Search by meaning: gets the model, and keeps the embeddings up to date in the background."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import anyio

from gamemcp import Context, Host, ToolError, in_daemon_thread
from gamemcp_memory import model_files

if TYPE_CHECKING:
    from gamemcp_memory.embedder import Embedder, VectorTable
    from gamemcp_memory.index import Index
    from gamemcp_memory.settings import MemorySettings

_BATCH = 32
_RETRY_SECONDS = 300
_PROGRESS_SECONDS = 0.25


class Semantics:
    """The model and its vectors. One background task at a time does the slow work.

    Attributes:
        failure: Why the last attempt to load the model or to embed failed.
        activity: What the background work is doing, while there is any.
        embedded: How many passages this process has embedded.
    """

    def __init__(self, host: Host[MemorySettings], index: Index, spawn: Callable[..., None]) -> None:
        self.embedder: Embedder | None = None
        self.failure = ""
        self.activity = ""
        self.embedded = 0
        self._host = host
        self._spawn = spawn
        self._index = index
        self._fraction = 0.0
        self._finished = anyio.Event()
        self._started = self._failed = -math.inf
        self._wanted: tuple[int, ...] = ()
        self._caught_up: tuple[int, ...] = ()
        self._table: tuple[object, VectorTable] | None = None

    async def catch_up(self, ctx: Context[Any], revision: tuple[int, ...]) -> None:
        """Start the work that the index's revision calls for, and wait a while for it, reporting progress."""
        self._wanted = revision
        if not self.activity:
            resting = self.embedder is None and anyio.current_time() - self._failed < _RETRY_SECONDS
            if revision == self._caught_up or resting:
                return
            self._finished, self._started = anyio.Event(), anyio.current_time()
            self._report("starting", 0)
            self._spawn(self._work)
        if self.failure and self.embedder is None:
            return  # The last attempt failed, so this one is not worth a wait.
        # Counted from the start of the work, so that a long download delays only the first search.
        # A command's process ends with its answer, and would never finish the work later.
        deadline = math.inf if ctx.source == "cli" else self._started + self._host.settings.embedding_wait_seconds
        finished, reported = self._finished, -1.0
        with anyio.CancelScope(deadline=deadline):
            while True:
                with anyio.move_on_after(_PROGRESS_SECONDS):
                    await finished.wait()
                    return
                if self._fraction > reported:
                    reported = self._fraction
                    await ctx.progress(reported, 1, self.activity)

    def similarities(self, query: str, count: int, also: Sequence[int]) -> dict[int, float] | None:
        """None until the model is loaded. It blocks, and must run inside `Index.use`."""
        if self.embedder is None:
            return None
        from gamemcp_memory.embedder import VectorTable

        state = (self._index.revision(), self._caught_up, self.embedded)
        if self._table is None or self._table[0] != state:
            self._table = (state, VectorTable(self._index.vectors(self.embedder.id)))
        return self._table[1].similarities(self.embedder.embed(query), count, also)

    async def _work(self) -> None:
        in_thread, index = self._host.in_thread, self._index
        try:
            self.embedder = embedder = self.embedder or await self._load()
            self.failure = ""
            while self._caught_up != (revision := self._wanted):
                waiting = await in_thread(index.use, partial(index.unembedded, embedder.id))
                for start in range(0, len(waiting), _BATCH):
                    self._report(f"embedding notes, {start} of {len(waiting)} passages", 0.5 + start / len(waiting) / 2)
                    # The process must not exit with a thread inside ONNX Runtime.
                    with anyio.CancelScope(shield=True):
                        await in_thread(self._embed, embedder, waiting[start : start + _BATCH])
                    await anyio.sleep(0)
                self._caught_up = revision
        except (ToolError, OSError) as error:
            self.failure, self._failed = str(error), anyio.current_time()
        finally:
            self.activity = ""
            self._finished.set()

    async def _load(self) -> Embedder:
        def load() -> Embedder:
            from gamemcp_memory.embedder import Embedder

            return Embedder(model_files.require(folder))

        def downloading(done: int, total: int) -> None:
            # The small tokenizer comes first, and says nothing of how far the download is.
            self._report(f"downloading the model, {done >> 20} MB", 0.4 * done / max(total, done, 50 << 20))

        folder = model_files.folder_for(self._host)
        if self._host.settings.model_dir is None and not model_files.find(folder):
            downloading(0, 0)
            await in_daemon_thread(model_files.download, folder, downloading)
        self._report("loading the model", 0.45)
        return await self._host.in_thread(load)

    def _embed(self, embedder: Embedder, passages: Sequence[tuple[bytes, str]]) -> None:
        digests, texts = zip(*passages, strict=True)
        vectors = list(zip(digests, (vector.tobytes() for vector in embedder.embed_all(texts)), strict=True))
        self._index.use(partial(self._index.store_vectors, embedder.id, vectors))
        self.embedded += len(vectors)

    def _report(self, activity: str, fraction: float) -> None:
        self.activity, self._fraction = activity, fraction
