"""What plugins add to the search for tools: example requests, and a model."""

import functools
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from gamemcp._base.toml import read_toml
from gamemcp._plugins.guard import Guard, Returns, one, several

# The first search embeds every tool.
_SECONDS = 30.0


class SearchAids:
    def __init__(self, guard: Guard, ask_plugins: Callable[[str, Returns], Awaitable[Mapping[str, Any]]]) -> None:
        self._guard = guard
        self._ask_plugins = ask_plugins
        self._models: Mapping[str, Any] = {}
        self._examples: Mapping[str, Any] | None = None

    async def examples(self) -> Mapping[str, Mapping[str, list[str]]]:
        """The example requests of each plugin, by patterns for its tools' names."""
        if self._examples is None:
            self._examples = await self._ask_plugins("gamemcp_example_requests", _read_examples)
        return self._examples

    async def similarities(self, query: str, texts: list[str]) -> list[float] | None:
        """The cosine of the query with each text, or None if no plugin has a model that works."""

        def one_for_each(answer: Any) -> list[float]:
            return [float(cosine) for cosine, _ in zip(answer, texts, strict=True)]

        self._models = self._models or await self._ask_plugins("gamemcp_similarity", one(Callable, None))
        for plugin_name, model in self._models.items():
            subject, work = f"the search model in plugin {plugin_name}", functools.partial(model, query, texts)
            if cosines := await self._guard.attempt(subject, work, one_for_each, _SECONDS):
                return list(cosines)
        return None


def _read_examples(answer: Any) -> dict[str, list[str]]:
    return {pattern: several(str)(texts) for pattern, texts in read_toml(one(Path)(answer)).items()}
