"""Which file, object and property uses an asset, a component type or a tag."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from gamemcp import ToolError, did_you_mean, files
from gamemcp_sbox.analysis.catalogue import Catalogue
from gamemcp_sbox.analysis.code import Text
from gamemcp_sbox.analysis.facts import Facts, Site
from gamemcp_sbox.analysis.project import MAX_TEXT_BYTES, File, Project, spellings
from gamemcp_sbox.saved.documents import collector_paused
from gamemcp_sbox.saved.resources import Reference, resource_path

Json = dict[str, Any]
# How it is used, where, and which asset is meant.
Use = tuple[str, list[Site], str | None]

_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NAMED = 20


def find_usages(catalogue: Catalogue, folder: Path, kind: str, wanted: str, limit: int) -> Json:
    """`kind` is `asset`, `componentType` or `tag`."""
    with collector_paused():
        search = _Search(catalogue.project(folder), limit)
        about = {"asset": search.asset, "componentType": search.component_type, "tag": search.tag}[kind](wanted.strip())
    summary = f"{search.total} use(s) in {len(search.files)} file(s)."
    if search.total > len(search.rows):
        summary += f" Showing {len(search.rows)}: raise maxResults for more."
    result = {"source": "file", "project": str(folder), "summary": summary, "total": search.total, **about}
    if search.unread:
        result["warnings"] = [f"Not searched: {problem}" for problem in search.unread[:_NAMED]]
    return result | {"usages": search.rows}


class _Search:
    def __init__(self, project: Project, limit: int) -> None:
        self.rows: list[Json] = []
        self.total = 0
        self.files: set[File] = set()
        self.unread: list[str] = []
        self._project = project
        self._limit = limit

    def asset(self, wanted: str) -> Json:
        project = self._project
        name = self._asset_name(wanted)
        # A file names a sound by its compiled form, and code may leave out any ending.
        names = {name, re.sub(r"\.(wav|mp3|ogg|flac)$", ".vsnd", name)}
        endings = tuple(f"/{name}" for name in names)
        last = name.rpartition("/")[2].partition(".")[0]

        def means(path: str) -> bool:
            return last in path and (f"/{path}".endswith(endings) or f"/{path.rpartition('.')[0]}".endswith(endings))

        exact = name in project.by_resource
        targets = {path for path in (names if exact else project.by_resource) if exact or means(path)}
        targets = {path for path in targets if not path.endswith(("_c", "_d", ".meta"))}
        verdicts: dict[Reference, str | None] = {}

        def uses(facts: Facts) -> Iterator[Use]:
            for reference, sites in facts.references.items():
                if reference.id is None and last not in reference.path:
                    continue
                if reference not in verdicts:
                    path = project.resolve(reference)[0]
                    meant = path in names or reference.id == name or (not exact and means(path))
                    verdicts[reference] = path if meant else None
                if target := verdicts[reference]:
                    targets.add(target)
                    yield "instance", [site for site in sites if site[2] is None], target
                    yield "property", [site for site in sites if site[2] is not None], target

        self._in_resources(uses)
        written = [re.escape(path) for path in sorted(targets | (names if "." in name else set()))]
        # A sound is played by its name alone.
        sounds = [path.removesuffix(".sound") for path in targets if path.endswith(".sound")]
        quoted = [f'(?<="){re.escape(form)}(?=")' for path in sounds for form in (path, path.rpartition("/")[2])]
        start = r"(?<![\w.-])(?<![\w.-]/)" if exact else r"(?<![\w.-])"
        if written:
            pattern = re.compile("|".join([f"{start}(?:{'|'.join(written)})(?![\\w-]|\\.\\w)", *quoted]))
            self._in_texts(project.code + project.other_texts, last if sounds else f"{last}.", pattern, folded=True)
        held = [path for path in sorted(targets) if any(spelled in project.by_resource for spelled in spellings(path))]
        about: Json = {
            "assets": sorted(targets - (names - {name} if exact else set()))[:_NAMED],
            "inProject": bool(held),
        }
        if not targets and not self.total:
            known = (path.rpartition("/")[2] for path in project.by_resource)
            about["note"] = f"Nothing in the project has this name.{did_you_mean(name.rpartition('/')[2], known)}"
        return about

    def component_type(self, wanted: str) -> Json:
        name = wanted.rpartition(".")[2]
        folded = name.lower()
        spelled = {name}

        def uses(facts: Facts) -> Iterator[Use]:
            for how, types in (("component", facts.components), ("property", facts.linked_types)):
                for type_name, sites in types.items():
                    if type_name.lower().endswith(folded) and (own := type_name.rpartition(".")[2]).lower() == folded:
                        spelled.add(own)
                        yield how, sites, None

        self._in_resources(uses)
        # C# minds letter case, and a variable is often its type's name in lower case.
        declared = re.compile(rf"class\s+({re.escape(name)})\b", re.IGNORECASE)
        for _, text in self._project.code if len(spelled) == 1 and not self.total else ():
            if not isinstance(text, OSError) and folded in text.classes:
                spelled.update(declared.findall(text.text))
        spelled = spelled - {name} or spelled
        self._in_texts(
            self._project.code, folded, re.compile(rf"\b(?:{'|'.join(map(re.escape, spelled))})\b"), folded=False
        )
        return {}

    def tag(self, wanted: str) -> Json:
        tag = wanted.lower().removeprefix("#")

        def uses(facts: Facts) -> Iterator[Use]:
            for text, sites in facts.tags.items():
                if tag in (folded := text.lower()) and tag in re.split(r"[,\s]+", folded):
                    yield "tag", sites, None

        self._in_resources(uses)
        self._in_texts(self._project.code, f'"{tag}"', re.compile(re.escape(f'"{tag}"')), folded=True)
        return {}

    def _asset_name(self, wanted: str) -> str:
        """From a resource path, a file's path, or an id."""
        if _GUID.fullmatch(guid := wanted.lower().strip("{}")):
            return self._project.resolve(Reference("", guid))[0]
        given, folder = files.caller_path(wanted), self._project.folder
        name = (given.relative_to(folder) if folder and given.is_relative_to(folder) else given).as_posix()
        return re.sub(r"^(libraries/[^/]+/)?assets/", "", resource_path(name)).removesuffix("_c")

    def _in_resources(self, uses: Callable[[Facts], Iterable[Use]]) -> None:
        for file, facts in self._project.resources:
            if isinstance(facts, ToolError):
                self.unread.append(facts.message)
                continue
            for how, sites, asset in uses(facts):
                for site in sites[: self._count(file, len(sites))]:
                    row = {"kind": how, "file": file.name, **self._project.describe(file.path, site)}
                    self.rows.append(row | {"asset": asset} if asset else row)

    def _in_texts(
        self, texts: list[tuple[File, Text | OSError]], sign: str, pattern: re.Pattern[str], *, folded: bool
    ) -> None:
        """Only files with `sign` in them are searched, which is far quicker."""
        for file, text in texts:
            if isinstance(text, OSError):
                self.unread.append(f"{file.path} cannot be read: {text.strerror}.")
                continue
            if text.is_cut:
                self.unread.append(f"{file.path} after its first {MAX_TEXT_BYTES >> 20} MB, which is the limit.")
            if sign in text.folded:
                lines = list(text.lines(pattern, sign, folded=folded))
                for number, line in lines[: self._count(file, len(lines))]:
                    self.rows.append({"kind": file.kind, "file": file.name, "line": number, "text": line})

    def _count(self, file: File, uses: int) -> int:
        """Gives how many of them there is room for."""
        if uses:
            self.total += uses
            self.files.add(file)
        return self._limit - len(self.rows)
