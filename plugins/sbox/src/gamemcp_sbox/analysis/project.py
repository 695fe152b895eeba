"""A project's files, and what they hold."""

import io
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from gamemcp import ToolError, files
from gamemcp_sbox.analysis.code import Text
from gamemcp_sbox.analysis.facts import Facts, Site, object_path, property_name
from gamemcp_sbox.model import SHAPE_ERRORS
from gamemcp_sbox.saved import documents
from gamemcp_sbox.saved import project as layout
from gamemcp_sbox.saved.resources import META, Assets, Reference, read_meta_id, read_start

MAX_FILES = 200_000
MAX_TEXT_BYTES = 16 * 2**20
_CODE = {"cs", "razor"}
_OTHER_TEXT = {"scss", "vmdl", "vmat", "vpcf", "vanmgrph"}
# Any other file in the assets may be a custom resource, and is opened to see.
_NOT_RESOURCES = {
    *("png", "jpg", "jpeg", "tga", "psd", "exr", "hdr", "tif", "tiff", "gif", "svg", "webp", "dds", "ttf", "otf"),
    *("wav", "mp3", "ogg", "flac", "mp4", "webm", "fbx", "obj", "mtl", "dmx", "smd", "blend", "glb", "gltf", "vmap"),
    *("vpk", "los", "navdata", "shader", "hlsl", "fxc", "txt", "md", "json", "bak", "orig", "tmp", "zip", "dll"),
}
_MOUNTED = re.compile(r"(?:libraries/[^/]+/)?(assets|code)/")
# What the engine makes a resource from, where that has another ending.
_SOURCES = {
    "vsnd": ("wav", "mp3", "ogg", "flac"),
    "vtex": ("png", "jpg", "tga"),
    "vmap": ("vpk",),
    "shader": ("shdrgrph",),
}


def spellings(resource: str) -> list[str]:
    """The files that would each provide a resource. It may be there in compiled form alone."""
    stem, _, suffix = resource.rpartition(".")
    return [resource, f"{resource}_c", *(f"{stem}.{other}" for other in _SOURCES.get(suffix, ()))]


@dataclass(eq=False)
class File:
    """Attributes:
    name: Its path within the project.
    resource: The path that other files name it by, if they can.
    kind: `resource`, `code`, `text`, `meta` or `other`.
    """

    full_name: str
    name: str
    resource: str | None
    kind: str
    suffix: str

    @cached_property
    def path(self) -> Path:
        """Most files are never opened, and making a Path takes as long as listing one."""
        return Path(self.full_name)


@lru_cache(maxsize=MAX_FILES)
def _file(path: str, top: int, assets_at_top: bool) -> File:
    name = path[top:].replace("\\", "/")
    folded = name.lower()
    suffix = folded.rpartition(".")[2]
    mounted = _MOUNTED.match(folded)
    resource = folded[mounted.end() :] if mounted else folded if assets_at_top else None
    in_assets = mounted[1] == "assets" if mounted else assets_at_top
    if suffix in _CODE or suffix in _OTHER_TEXT:
        kind = "code" if suffix in _CODE else "text"
    elif suffix == "meta":
        kind = "meta"
    elif suffix in ("scene", "prefab", "sbproj") or (suffix == "config" and "projectsettings/" in folded):
        kind = "resource"
    else:
        kind = "resource" if in_assets and suffix not in _NOT_RESOURCES and suffix[-2:] not in ("_c", "_d") else "other"
    return File(path, name, resource, kind, suffix)


def _read_facts(path: Path) -> Facts | ToolError | None:
    """None if the file is no JSON resource."""
    try:
        has_objects = path.name.lower().endswith(layout.SUFFIXES)
        document = documents.read_scene(path) if has_objects else documents.read_resource(path)
        if document is None and path.suffix.lower() == ".sbproj":
            return documents.invalid(path, "does not start as a JSON object does. Remove what stands before its {.")
        if document is None:
            return None
        with documents.blaming(path):
            return Facts(document, has_objects)
    except ToolError as error:
        return error.with_traceback(None)


def _read_text(path: Path) -> Text:
    content = read_start(path, MAX_TEXT_BYTES + 1)
    text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), "replace").read()
    return Text(text, is_cut=len(content) > MAX_TEXT_BYTES)


class Contents:
    """What was read from each file, for every project."""

    def __init__(self) -> None:
        self.facts = files.FileCache(_read_facts, keep=MAX_FILES)
        self.texts = files.FileCache(_read_text, keep=MAX_FILES)
        self.ids = files.FileCache(read_meta_id, keep=MAX_FILES)


class Project:
    """One state of a project. It reads a file when that is first asked for.

    Attributes:
        folders: Those that were listed.
        read_failed: A file could not be opened, which may pass without any change to it.

    Args:
        folder: None for a file that lies in no project.
        nearby: Where else such a file's resources may be.
    """

    def __init__(self, contents: Contents, folder: Path | None, nearby: Assets | None = None) -> None:
        self.folder = folder
        self.files: list[File] = []
        self.folders: list[str] = []
        self.read_failed = False
        self._contents = contents
        self._nearby = nearby
        self._facts: dict[Path, Facts | ToolError | None] = {}
        self._resolved: dict[Reference, tuple[str, Path | None]] = {}
        if folder is not None:
            top, assets_at_top = len(str(folder / "x")) - 1, not layout.children(folder, "Assets")
            for entry in layout.walk(folder, self.folders):
                self.files.append(_file(entry.path, top, assets_at_top))
                if len(self.files) > MAX_FILES:
                    message = f"{folder} has over {MAX_FILES:,} files, which is the limit. Give one project's folder."
                    raise ToolError("too_large", message)

    def facts(self, path: Path) -> Facts | ToolError | None:
        if path not in self._facts:
            try:
                self._facts[path] = self._contents.facts.get(path)
            except OSError as error:
                self.read_failed = True
                self._facts[path] = documents.invalid(path, f"cannot be read: {error.strerror}.")
        return self._facts[path]

    @cached_property
    def resources(self) -> list[tuple[File, Facts | ToolError]]:
        read = ((file, self.facts(file.path)) for file in self.files if file.kind == "resource")
        return [(file, facts) for file, facts in read if facts is not None]

    @cached_property
    def code(self) -> list[tuple[File, Text | OSError]]:
        return [(file, self._text(file)) for file in self.files if file.kind == "code"]

    @cached_property
    def other_texts(self) -> list[tuple[File, Text | OSError]]:
        """Models, materials and style sheets."""
        return [(file, self._text(file)) for file in self.files if file.kind == "text"]

    def _text(self, file: File) -> Text | OSError:
        try:
            return self._contents.texts.get(file.path)
        except OSError as error:
            self.read_failed = True
            return error

    @cached_property
    def by_resource(self) -> dict[str, File]:
        """The project's own files win over those of its libraries."""
        ordered = sorted(self.files, key=lambda file: not file.name.lower().startswith("libraries/"))
        return {file.resource: file for file in ordered if file.resource}

    def resolve(self, reference: Reference) -> tuple[str, Path | None]:
        """The path that a resource has now, and the project's file for it."""
        if (resolved := self._resolved.get(reference)) is None:
            path = self._by_id.get(reference.id, reference.path or reference.id) if reference.id else reference.path
            found = self._find(path) or next(filter(None, map(self._find, spellings(path))), None)
            resolved = self._resolved[reference] = (path, found)
        return resolved

    def _find(self, resource: str) -> Path | None:
        if file := self.by_resource.get(resource):
            return file.path
        return self._nearby.find(resource) if self._nearby else None

    @cached_property
    def _by_id(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for file in self.files:
            if file.kind == "meta" and file.resource:
                asset = file.resource.removesuffix(META)
                # A .meta file that its asset has left behind proves nothing.
                if asset in self.by_resource and (guid := self._contents.ids.get(file.path)):
                    found.setdefault(guid, asset)
        return found

    def prefab_facts(self, reference: Reference) -> Facts | None:
        name, path = self.resolve(reference)
        facts = self.facts(path) if path is not None and name.endswith(".prefab") else None
        return facts if isinstance(facts, Facts) else None

    def describe(self, file: Path, site: Site) -> dict[str, Any]:
        """The fields `object`, `component` and `property`, as far as a place has them."""
        owner, component, trail = site
        fields: dict[str, Any] = {}
        if owner is not None:
            path = "/".join([file.stem, *object_path(owner)])
            fields["object"] = {"id": owner[0] or None, "path": path}
        if isinstance(component, tuple):
            prefab = self.prefab_facts(component[0].prefab)
            component = prefab.type_of.get(component[1]) if prefab else None
        if component:
            fields["component"] = component.rpartition(".")[2]
        return fields | {"property": property_name(trail)} if trail else fields

    @cached_property
    def packages(self) -> dict[str, bool]:
        """The cloud packages that it depends on, less its libraries. True marks the game that it extends."""
        named: dict[str, bool] = {}
        project_files = [file for file in self.files if file.suffix == "sbproj"]
        for file in project_files:
            with suppress(OSError, *SHAPE_ERRORS):
                settings = json.loads(file.path.read_bytes())
                named |= {name.lower(): False for name in settings.get("PackageReferences") or ()}
                if parent := settings["Metadata"]["ParentPackage"]:
                    named[parent.lower()] = True
        held = {file.name.lower().split("/")[1] for file in project_files if "/" in file.name}
        return {name: is_parent for name, is_parent in named.items() if name.partition("#")[0] not in held}
