"""Finding references that lead nowhere, and telling them from those that cannot be judged."""

from collections import Counter
from pathlib import Path
from typing import Any

from gamemcp import ToolError
from gamemcp_sbox.analysis.catalogue import Catalogue
from gamemcp_sbox.analysis.code import Text
from gamemcp_sbox.analysis.facts import Facts, Site
from gamemcp_sbox.analysis.links import Links
from gamemcp_sbox.analysis.origins import ENGINE_SUFFIXES, Origin, Origins
from gamemcp_sbox.analysis.project import Project
from gamemcp_sbox.saved import project as layout
from gamemcp_sbox.saved.documents import blaming, collector_paused, invalid
from gamemcp_sbox.saved.resources import Assets, Reference, resource_path

Json = dict[str, Any]

# The editor makes these when it compiles the file that names them.
_GENERATED = "textures/generated/"
_IN_CODE = "Code names it, which may not mean that it loads it."


def check_project(catalogue: Catalogue, folder: Path, engine: Path | None, limit: int) -> Json:
    with collector_paused():
        project = catalogue.project(folder)
        check = _Check(project, engine, None)
        return {"source": "file", "checked": str(folder), **check.report(limit)}


def check_file(catalogue: Catalogue, file: Path, configured: Path | None, engine: Path | None, limit: int) -> Json:
    """The rest of its project is read too, for its classes, ids and packages."""
    folder = layout.project_around(file)
    nearby = Assets((), file.parents if folder is None else layout.roots_around(file))
    with collector_paused():
        project = Project(catalogue.contents, folder or (configured and layout.project_folder(configured)), nearby)
        return {"source": "file", "checked": str(file), **_Check(project, engine, file).report(limit)}


class _Check:
    def __init__(self, project: Project, engine: Path | None, only: Path | None) -> None:
        self._project = project
        self._engine = engine
        self._only = only
        self._links = Links(project)
        self._files = {file.path: facts for file, facts in project.resources}
        if only is not None:
            self._files[only] = project.facts(only) or invalid(
                only, "is not a scene, a prefab or another JSON resource."
            )
        texts = [text for _, text in project.code if isinstance(text, Text)]
        self._classes = {name for text in texts for name in text.classes}
        self._classes.update(file.path.stem.lower() for file, _ in project.code if file.suffix == "razor")
        own_suffixes = {suffix for text in texts for suffix in text.extensions}
        self._suffixes = {"prefab", "scene", *ENGINE_SUFFIXES, *own_suffixes}
        # With the path that is missing, or None if the id leads to a file that has moved.
        self._not_at_path: dict[Reference, str | None] = {}
        self._origins = Origins(project, engine, self._lacking(texts), own_suffixes)
        self._verdicts: dict[str, Origin] = {}
        self._class_verdicts: dict[str, Origin] = {}
        self._found: dict[str, list[Json]] = {"broken": [], "unknown": []}
        self._resolved: Counter[str] = Counter()
        self._outside: dict[str, Path] = {}

    def report(self, limit: int) -> Json:
        files = self._files if self._only is None else {self._only: self._files[self._only]}
        stale = 0
        for path, facts in files.items():
            if isinstance(facts, ToolError):
                self._note_unreadable(path, facts.message, facts.code)
                continue
            try:
                with blaming(path):
                    self._check_resources(path, facts)
                    self._check_objects(path, facts)
                    stale += self._links.stale_entries(facts)
            except ToolError as error:
                self._note_unreadable(path, error.message)
        if self._only is None:
            self._check_code()
        broken, unknown, outside = self._found["broken"], self._found["unknown"], list(self._outside.items())
        return {
            "files": len(files),
            "engine": self._engine and str(self._engine),
            "brokenCount": len(broken),
            "cannotTellCount": len(unknown),
            "assetsNotInProjectCount": len(self._outside),
            "resolved": {key: self._resolved[key] for key in ("engine", "cloud", "movedById")},
            "staleOverrides": stale,
            "broken": broken[:limit],
            "cannotTell": unknown[:limit],
            "assetsNotInProject": [{"asset": asset, "firstUsedIn": str(file)} for asset, file in outside[:limit]],
        }

    def _lacking(self, texts: list[Text]) -> dict[str, list[Facts]]:
        """Each resource that the project lacks, with the files that name it."""
        lacking: dict[str, list[Facts]] = {}
        readable = [facts for facts in self._files.values() if isinstance(facts, Facts)]
        for reference in set().union(*(facts.references for facts in readable)):
            suffix = reference.path.rpartition(".")[2]
            # A word with a dot in it, such as a translation's key, is a path only by a well-known ending.
            is_path = suffix in self._suffixes and ("/" in reference.path or suffix in ("prefab", "scene", "vmdl"))
            if (is_path or reference.id) and not reference.path.startswith(_GENERATED):
                path, file = self._project.resolve(reference)
                if file is None or path != reference.path:
                    self._not_at_path[reference] = None if file else path
        for facts in readable:
            for reference in facts.references.keys() & self._not_at_path.keys():
                if (missing := self._not_at_path[reference]) is not None:
                    lacking.setdefault(missing, []).append(facts)
        for text in texts:
            for literal, _ in text.scene_paths:
                if self._project.resolve(Reference(resource_path(literal)))[1] is None:
                    lacking.setdefault(resource_path(literal), [])
        return lacking

    def _origin(self, resource: str) -> Origin:
        if resource not in self._verdicts:
            self._verdicts[resource] = self._origins.of_resource(resource)
        return self._verdicts[resource]

    def _check_resources(self, file: Path, facts: Facts) -> None:
        for reference, sites in facts.references.items():
            if reference not in self._not_at_path:
                continue
            if (path := self._not_at_path[reference]) is None:
                self._resolved["movedById"] += len(sites)
                continue
            origin, suffix = self._origin(path), path.rpartition(".")[2]
            if origin.verdict == "unknown" and suffix in ENGINE_SUFFIXES:
                # A project names hundreds of the engine's models and materials, so each is listed once.
                self._outside.setdefault(path, file)
            else:
                self._note(origin, f"missing_{suffix if suffix in ('prefab', 'scene') else 'asset'}", file, sites, path)

    def _check_objects(self, file: Path, facts: Facts) -> None:
        if not facts.has_objects:
            return
        broken = Origin("broken")
        for kind, target, site in self._links.dangling(facts):
            self._note(broken, f"missing_{kind}", file, [site], target)
        for owner in facts.duplicates:
            self._note(broken, "duplicate_id", file, [(owner, None, None)], owner[0])
        if facts.instances and (through := self._links.loop(facts)):
            self._note_unreadable(file, f"{file} includes itself, through {through}. Remove one of those instances.")
        for type_name, sites in facts.components.items():
            is_own = type_name.rpartition(".")[2].lower() in self._classes
            if not is_own and (origin := self._class_origin(type_name)).verdict != "engine":
                self._note(origin, "missing_class", file, sites, type_name)

    def _class_origin(self, type_name: str) -> Origin:
        if type_name not in self._class_verdicts:
            origin = self._origins.of_class(type_name)
            if origin.verdict == "broken" and not (
                self._project.folder and layout.has_project_file(self._project.folder)
            ):
                origin = Origin("unknown", "The file lies in no project, so its code cannot be read.")
            self._class_verdicts[type_name] = origin
        return self._class_verdicts[type_name]

    def _check_code(self) -> None:
        for source, text in self._project.code:
            file = source.path
            if isinstance(text, OSError):
                self._note_unreadable(file, f"{file} cannot be read: {text.strerror}.")
                continue
            for literal, line in text.scene_paths:
                path, found = self._project.resolve(Reference(resource_path(literal)))
                if found is None and (origin := self._origin(path)).verdict in ("broken", "unknown"):
                    row = {"kind": f"missing_{path.rpartition('.')[2]}", "file": str(file), "line": line}
                    self._found["unknown"].append(row | {"target": path, "reason": origin.reason or _IN_CODE})

    def _note_unreadable(self, file: Path, message: str, code: str = "") -> None:
        kind = "merge_conflict" if code == "merge_conflict" else "unreadable_file"
        self._found["broken"].append({"kind": kind, "file": str(file), "message": message})

    def _note(self, origin: Origin, kind: str, file: Path, sites: list[Site], target: str) -> None:
        if origin.verdict not in self._found:
            self._resolved[origin.verdict] += len(sites)
            return
        reason = {"reason": origin.reason} if origin.reason else {}
        for site in sites:
            row = {"kind": kind, "file": str(file), **self._project.describe(file, site), "target": target, **reason}
            self._found[origin.verdict].append(row)
