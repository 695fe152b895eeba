"""Whether an id is in a scene, judged without expanding its prefab instances."""

from collections.abc import Iterator
from typing import Literal

from gamemcp_sbox.analysis.facts import Facts, SavedInstance, Site
from gamemcp_sbox.analysis.project import Project
from gamemcp_sbox.saved.loader import MAX_PREFAB_NESTING

# The id of a part and those above it. None if there is no such part, and "unknown" if it is in a prefab that we lack.
Lineage = list[str | None] | Literal["unknown"] | None


class Links:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._inner: dict[Facts, dict[str, tuple[SavedInstance, str]]] = {}
        self._lineages: dict[tuple[Facts, str], Lineage] = {}

    def dangling(self, facts: Facts) -> Iterator[tuple[str, str, Site]]:
        """The kind, id and place of each reference that leads nowhere."""
        for target, kind, site, patch in facts.links:
            if target in facts.parents or self._lineage(facts, target) is not None:
                continue
            if patch is None or self._in_instance(patch, target) is None:
                yield kind, target, site
        for instance in facts.instances:
            if instance.removed and (prefab := self._project.prefab_facts(instance.prefab)):
                yield from self._cut_by_removal(instance, prefab)

    def stale_entries(self, facts: Facts) -> int:
        """How many entries of its patches name a part that the prefab no longer has."""
        count = 0
        for instance in facts.instances:
            if prefab := self._project.prefab_facts(instance.prefab):
                others = [part for part in instance.targets if part not in prefab.parents and part not in facts.parents]
                count += sum(self._lineage(prefab, part) is None for part in others)
        return count

    def loop(self, facts: Facts) -> str | None:
        """The prefab through which a file comes to include itself, if it does."""
        for first in dict.fromkeys(instance.prefab for instance in facts.instances):
            seen, pending = {first}, [first]
            while pending:
                if (prefab := self._project.prefab_facts(pending.pop())) is facts:
                    return first.path
                pending += (new := {instance.prefab for instance in prefab.instances} - seen if prefab else set())
                seen |= new
        return None

    def _cut_by_removal(self, instance: SavedInstance, prefab: Facts) -> Iterator[tuple[str, str, Site]]:
        """References that an instance inherits, to a part that it has removed."""
        for target, kind, (owner, component, trail), patch in prefab.links:
            if patch or owner is None or self._lineage(prefab, target) is None or self._in_instance(instance, target):
                continue
            top = trail
            while top is not None and top[0] is not None:
                top = top[0]
            holders = [
                i for i, name in prefab.type_of.items() if i and name == component and prefab.parents[i] == owner[0]
            ]
            overridden = {o["Target"]["IdValue"] for o in instance.overrides if top and o["Property"] == top[1]}
            if any(holder not in overridden and self._in_instance(instance, holder) for holder in holders):
                yield kind, instance.ids.get(target, target), (instance.owner, component, trail)

    def _in_instance(self, instance: SavedInstance, part: str, depth: int = 0) -> Lineage:
        """In the prefab's ids."""
        if depth > MAX_PREFAB_NESTING or (prefab := self._project.prefab_facts(instance.prefab)) is None:
            return "unknown"
        lineage = self._lineage(prefab, part, depth + 1)
        for above in lineage if isinstance(lineage, list) else ():
            if above in instance.removed:
                return None
            if above in instance.moved:
                break
        return lineage

    def _lineage(self, facts: Facts, part: str, depth: int = 0) -> Lineage:
        if (facts, part) not in self._lineages:
            self._lineages[facts, part] = self._find(facts, part, depth)
        return self._lineages[facts, part]

    def _find(self, facts: Facts, part: str, depth: int) -> Lineage:
        if part in facts.parents:
            return _ancestry(facts, part)
        if facts not in self._inner:
            pairs = ((instance, pair) for instance in facts.instances for pair in instance.ids.items())
            self._inner[facts] = {str(new): (instance, old) for instance, (old, new) in pairs}
        if part not in self._inner[facts]:
            return None
        instance, original = self._inner[facts][part]
        # What the patch added is listed among the file's own parts.
        inner = [original] if original in facts.parents else self._in_instance(instance, original, depth)
        if not isinstance(inner, list):
            return inner
        return [*(instance.ids.get(above or "") for above in inner), *_ancestry(facts, instance.owner[0])]


def _ancestry(facts: Facts, part: str | None) -> list[str | None]:
    lineage: list[str | None] = []
    # An id that occurs twice can make a loop.
    while part and part not in lineage:
        lineage.append(part)
        part = facts.parents.get(part)
    return lineage
