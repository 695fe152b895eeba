"""Joining regions by the shortest ways."""

import itertools
import math
from collections.abc import Iterator, Sequence

from gamemcp_bevy.shared.values.blockout import PathPlan, Region


def missing_links(regions: Sequence[Region], paths: Sequence[PathPlan] = ()) -> Iterator[tuple[str, str]]:
    """The pairs of ids that, with these paths, join every region to the first."""
    given = {frozenset((path.start, path.to)) for path in paths}

    def cost(ends: tuple[Region, Region]) -> float:
        return -1 if {ends[0].id, ends[1].id} in given else math.dist(ends[0].bounds.center, ends[1].bounds.center)

    joined, waiting = list(regions[:1]), list(regions[1:])
    while waiting:
        start, end = min(itertools.product(joined, waiting), key=cost)
        if {start.id, end.id} not in given:
            yield start.id, end.id
        joined.append(end)
        waiting.remove(end)
