"""memory_search: blends keywords with meaning, and words the result."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gamemcp import Context, Host
from gamemcp_memory.chunks import Chunk
from gamemcp_memory.index import Index
from gamemcp_memory.semantics import Semantics
from gamemcp_memory.settings import MemorySettings
from gamemcp_memory.workspace import Workspace

KEYWORD_WEIGHT = 0.3
MEANING_WEIGHT = 0.7
# Unrelated sentences score up to about this. A passage below it is listed only if it has a word of the query.
LEAST_SIMILARITY = 0.2
_CANDIDATES = 40
_PROBLEMS_SHOWN = 3


class Search:
    def __init__(self, host: Host[MemorySettings], workspace: Workspace, spawn: Callable[..., None]) -> None:
        self.index = Index(workspace, host.cache_dir)
        self.semantics = Semantics(host, self.index, spawn)
        self._host = host
        self._workspace = workspace

    async def find(self, ctx: Context[Any], query: str, limit: int) -> str:
        in_thread = self._host.in_thread
        revision = await in_thread(self.index.use, self._sync)
        if revision and self._host.settings.embeddings:
            await self.semantics.catch_up(ctx, revision)
        # Taken before ranking: work that ends meanwhile comes too late for this answer.
        caveat = self._caveat() if revision else f"There are no notes in {self._workspace.root} yet."
        hits, problems = await in_thread(self.index.use, partial(self._rank, query, limit))
        notes = [caveat, *problems[:_PROBLEMS_SHOWN]]
        if len(problems) > _PROBLEMS_SHOWN:
            notes.append(f"{len(problems) - _PROBLEMS_SHOWN} more files have problems: 'gamemcp doctor' lists them.")
        return "\n\n".join([*(hits or ["No results found"]), *(f"Note: {note}" for note in notes if note)])

    def _sync(self) -> tuple[int, ...] | None:
        self.index.sync()
        return None if self.index.is_empty() else self.index.revision()

    def _rank(self, query: str, limit: int) -> tuple[list[str], list[str]]:
        count = max(_CANDIDATES, 2 * limit)
        scores = by_keyword = self.index.keyword_scores(query, count)
        if (by_meaning := self.semantics.similarities(query, count, list(by_keyword))) is not None:
            related = {chunk_id for chunk_id, cosine in by_meaning.items() if cosine >= LEAST_SIMILARITY}
            scores = {
                chunk_id: KEYWORD_WEIGHT * by_keyword.get(chunk_id, 0)
                + MEANING_WEIGHT * max(0, by_meaning.get(chunk_id, 0))
                for chunk_id in related | by_keyword.keys()
            }
        best = sorted(scores, key=lambda chunk_id: (scores[chunk_id], chunk_id), reverse=True)[:limit]
        found = [(*place, scores[chunk_id]) for chunk_id in best if (place := self.index.chunk(chunk_id))]
        return [_citation(number, *hit) for number, hit in enumerate(found, 1)], self.index.problems()

    def _caveat(self) -> str:
        semantics = self.semantics
        if not self._host.settings.embeddings:
            return "Keyword search only, as memory.embeddings is false."
        if semantics.embedder is None:
            reason = semantics.failure or f"Search by meaning is on its way ({semantics.activity}): try again soon."
            return f"Keyword search only. {reason}"
        if unfinished := semantics.failure or semantics.activity:
            return f"Some notes were searched by keyword only ({unfinished})."
        return ""


def _citation(number: int, file: str, chunk: Chunk, score: float) -> str:
    text = " ".join(chunk.text.split())
    return f"{number}. [{file}:{chunk.first_line}-{chunk.last_line}] (score: {score:.3f})\n   {text}"
