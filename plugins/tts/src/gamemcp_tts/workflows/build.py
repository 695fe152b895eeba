"""Making a new save from a save and changed scripts or addresses, with no game."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gamemcp_tts.saves import assets
from gamemcp_tts.saves.rewriting import Rewriter
from gamemcp_tts.saves.scripts import SaveScripts
from gamemcp_tts.scripts import wanted
from gamemcp_tts.scripts.folder import Folder
from gamemcp_tts.scripts.parts import Kind
from gamemcp_tts.scripts.plan import Plan
from gamemcp_tts.scripts.source import Changes
from gamemcp_tts.table import mod_of

_MAX_LISTED = 50


class Build:
    """It reads the disk and may be slow, so use it in a thread. Creating one refuses what cannot be built."""

    def __init__(self, path: Path, changes: Changes, folder: Folder | None, *, force: bool) -> None:
        self._rewriter = Rewriter(path)
        save = self._rewriter.save
        self._scripts = scripts = SaveScripts(save, str(path))
        snapshot = scripts.snapshot
        self.mod = mod_of(save, snapshot, [])

        def resolve(reference: str, kind: Kind) -> list[str]:
            return [scripts.key_of(node) for node in save.resolve(reference, same=kind)]

        if folder is None:
            other_mod, asked = "", wanted.from_arguments(changes.scripts, changes.edits, snapshot, resolve)
        else:
            scripts.look_up(key for key, _ in folder.object_files)
            other_mod = folder.differences_from(self.mod, snapshot)
            asked = wanted.from_folder(folder, snapshot, scripts.nodes, nested=True)
        names = {key: node.name for key, node in scripts.nodes.items()}
        self.plan = plan = Plan(snapshot, names, asked, folder, other_mod)
        if changes.check_syntax:
            plan.check_syntax()
        plan.find_conflicts({})
        if not force and (refusal := plan.refusal("Nothing was built", path.name)):
            raise refusal

    def make(self, prefixes: Mapping[str, str]) -> tuple[bytes, dict[str, Any]]:
        """The new file, and what was changed in it."""
        plan, nodes = self.plan, self._scripts.nodes
        scripts = {(nodes[key], kind): script for (key, kind), script in plan.changes.items()}
        content, counts = assets.replace_prefixes(self._rewriter.rewritten(scripts), prefixes)
        plan.warnings += [f"No address starts with {prefix}" for prefix, count in counts.items() if not count]
        changed = [nodes[key].brief() | {"kind": kind} for key, kind in list(plan.changes)[:_MAX_LISTED]]
        report = {"changedTotal": len(plan.changes), "changed": changed}
        return content, report | ({"addressesReplaced": counts} if prefixes else {})
