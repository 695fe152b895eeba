"""A save's scripts, at every depth, under the keys and file names that a source folder gives them."""

from collections import Counter
from collections.abc import Iterable

from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.saves.reading import Node
from gamemcp_tts.saves.save import Save
from gamemcp_tts.scripts import names
from gamemcp_tts.scripts.snapshot import Scripted, Snapshot


class SaveScripts:
    """Attributes:
    nodes: The object behind each key that has been given out or looked up.
    """

    def __init__(self, save: Save, path: str) -> None:
        self.nodes: dict[str, Node] = {GLOBAL: save.root}
        self._root = save.root
        self._steps: dict[Node, names.Step] = {}
        self.snapshot = Snapshot(map(self._scripted, save.scripted), path)

    def key_of(self, node: Node) -> str:
        key = "/".join(self._step(holder).key for holder in node.lineage()) if node.parent else GLOBAL
        self.nodes[key] = node
        return key

    def look_up(self, keys: Iterable[str]) -> None:
        """Add to `nodes` those of the keys that the save has, for objects that have no script yet."""
        for key in set(keys) - self.nodes.keys():
            matches = [self._root]
            for step in key.split("/"):
                matches = [child for node in matches for child in node.children if self._step(child).key == step]
            self.nodes |= dict.fromkeys([key], matches[0]) if matches else {}

    def _scripted(self, node: Node) -> Scripted:
        stems = [self._step(holder).stem for holder in node.lineage()]
        stem = "/".join([names.NESTED_FOLDER, *stems] if node.depth > 0 else stems)
        return Scripted(self.key_of(node), node.name, node.text("LuaScript"), node.text("XmlUI"), stem)

    def _step(self, node: Node) -> names.Step:
        if node not in self._steps and node.parent is not None:
            # By folded GUID and label, since most disks ignore letter case.
            holders = Counter(sibling.guid.casefold() for sibling in node.parent.children)
            seen: Counter[tuple[str, str]] = Counter()
            for sibling in node.parent.children:
                guid, label = sibling.guid, names.file_label(sibling.name)
                seen[twin := (guid.casefold(), label.casefold())] += 1
                is_twin = holders[twin[0]] > 1 or guid in ("", GLOBAL)
                self._steps[sibling] = names.Step(guid, label, seen[twin] if is_twin else 0)
        return self._steps[node]
