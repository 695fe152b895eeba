"""Keeps the engine from holding on to the meshes, images and simulations of earlier edits."""

import gc
import threading
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import cachetools

P = ParamSpec("P")
T = TypeVar("T")

_MOST_RESULTS = 1024
_SHARE_OF_TIME_COLLECTING = 0.05
_next_collection = 0.0


def cached_up_to(megabytes: int, bytes_of: Callable[[Any], int]) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """As `lru_cache`, but bounded by the size of the results. Of those that pass the bound alone, one is kept."""
    budget = megabytes * 2**20

    def weight(result: Any) -> int:
        return min(max(bytes_of(result), budget // _MOST_RESULTS), budget * 3 // 5)

    return cachetools.cached(cachetools.LRUCache(budget, weight), lock=threading.Lock())


def collect_garbage() -> None:
    """Python collects by the number of objects, so a few that hold large arrays in a cycle would stay for hours."""
    global _next_collection
    if (started := time.monotonic()) >= _next_collection:
        gc.collect()
        _next_collection = started + (time.monotonic() - started) / _SHARE_OF_TIME_COLLECTING
