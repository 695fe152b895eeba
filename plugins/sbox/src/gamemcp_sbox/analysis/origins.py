"""Where something that the project lacks may come from: the engine, the cloud, or nowhere."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from gamemcp_sbox.analysis.facts import Facts
from gamemcp_sbox.analysis.project import Project, spellings
from gamemcp_sbox.saved import project as layout
from gamemcp_sbox.saved.resources import Assets

# The types that the engine loads by path. The project's own are added to them.
ENGINE_SUFFIXES = {
    *("vmdl", "vmat", "vtex", "vsnd", "vpcf", "vmap", "vanmgrph", "shader", "sound", "sndscape", "surface"),
    *("clothing", "decal", "sprite", "terrain", "tmat", "movie", "png", "jpg"),
}
_IMAGES = ("png", "jpg", "vtex")
# The engine's assets lie in these, as many of a project's do.
_ENGINE_FOLDERS = (
    *("animgraphs/", "debug/", "decals/", "dev/", "fonts/", "maps/", "materials/", "models/", "particles/"),
    *("postprocess/", "resource/", "shaders/", "sounds/", "sprites/", "surfaces/", "templates/", "terrain/"),
    *("textures/", "tools/", "ui/"),
)
_ENGINE_PREFAB_FOLDERS = ("prefabs/engine/", "prefabs/surface/", "templates/")
_NO_ENGINE = "It may be the engine's, and s&box is not on this machine."
_NOT_A_LETTER = re.compile(r"[\W_]+")


class Origin(NamedTuple):
    verdict: Literal["engine", "cloud", "unknown", "broken"]
    reason: str = ""


@cache
def _engine_components() -> frozenset[str]:
    """Those of February 2026, and some later ones."""
    return frozenset(Path(__file__).with_name("engine_components.txt").read_text(encoding="utf-8").lower().split())


@cache
def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.lower())


def _package_name(package: str) -> str:
    """Of `org.name#version`, the letters of the name."""
    return _letters(package.partition("#")[0].partition(".")[2])


def _stem(resource: str) -> str:
    return _letters(resource.rpartition("/")[2].rpartition(".")[0])


class Origins:
    """Args:
    lacking: Each resource that the project lacks, with the files that name it.
    own_suffixes: The resource types that only the project has.
    """

    def __init__(
        self, project: Project, engine: Path | None, lacking: dict[str, list[Facts]], own_suffixes: set[str]
    ) -> None:
        self._project = project
        self._engine = engine
        self._lacking = lacking
        self._own_suffixes = own_suffixes
        self._engine_assets = Assets((), layout.engine_roots(engine))
        self._downloads = Assets((), layout.cloud_roots(project.folder))
        self._explained: dict[str, bool] = {}

    def of_resource(self, resource: str) -> Origin:
        if any(map(self._downloads.find, spellings(resource))):
            return Origin("cloud")
        if self._engine and any(map(self._engine_assets.find, spellings(resource))):
            return Origin("engine")
        # On saving, the editor lists the package of each cloud asset that a file names. A package is, as a rule,
        # named after its main asset.
        declared = [{package.partition("#")[0] for package in facts.packages} for facts in self._lacking[resource]]
        suffix = resource.rpartition(".")[2]
        if namesakes := self._packages_by_name.get(_stem(resource)):
            rivals = suffix not in ENGINE_SUFFIXES and len(self._lacking_by_stem[_stem(resource)]) > 1
            if not rivals and any(namesakes & packages for packages in declared):
                return Origin("cloud")
            return _from_packages(namesakes)
        possible = set.intersection(*declared) if declared else set()
        possible.update(name for name, is_parent in self._project.packages.items() if is_parent or suffix != "scene")
        if suffix in ENGINE_SUFFIXES:
            # A package brings what its main asset needs, such as a model's materials.
            return _from_packages(possible) if possible else self._of_asset(resource, suffix)
        if unexplained := [package for package in possible if not self._is_explained(package)]:
            return _from_packages(unexplained)
        if self._engine is None and suffix == "prefab" and resource.startswith(_ENGINE_PREFAB_FOLDERS):
            return Origin("unknown", _NO_ENGINE)
        if suffix not in ("prefab", "scene", *self._own_suffixes):
            return Origin("unknown", "No .meta file of the project has this id, and there is no path.")
        return Origin("broken")

    def of_class(self, type_name: str) -> Origin:
        """Of a component type that the project's code lacks."""
        name = type_name.rpartition(".")[2]
        if name.lower() in _engine_components() or (self._engine and self._engine_has_class(name)):
            return Origin("engine")
        if self._project.packages:
            return _from_packages(self._project.packages)
        if not self._engine_library and type_name.startswith("Sandbox."):
            return Origin(
                "unknown", "The project has no such class. A newer engine may, and s&box is not on this machine."
            )
        return Origin("broken")

    def _of_asset(self, resource: str, suffix: str) -> Origin:
        in_engine_folder = resource.startswith(_ENGINE_FOLDERS) or "/" not in resource
        if in_engine_folder and self._engine is None:
            return Origin("unknown", _NO_ENGINE)
        if suffix in _IMAGES and in_engine_folder:
            return Origin("unknown", "The engine may hold this picture compiled, under another name.")
        return Origin("broken")

    def _is_explained(self, package: str) -> bool:
        """Whether some other asset that the project lacks is what the package is there for."""
        if package not in self._explained:
            name = _package_name(package)
            self._explained[package] = name in self._lacking_by_stem or any(
                resource.rpartition(".")[2] in ENGINE_SUFFIXES and name in _letters(resource)
                for resource in self._lacking
            )
        return self._explained[package]

    @cached_property
    def _lacking_by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for resource in self._lacking:
            found[_stem(resource)].append(resource)
        return found

    @cached_property
    def _packages_by_name(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for package in {package for users in self._lacking.values() for facts in users for package in facts.packages}:
            found[_package_name(package)].add(package.partition("#")[0])
        return found

    def _engine_has_class(self, name: str) -> bool:
        # An assembly holds the name of each of its types, ended by a zero.
        return (
            f"{name}\0".encode() in self._engine_library
            or re.search(rf"class {re.escape(name)}\b", self._base_code) is not None
        )

    @cached_property
    def _engine_library(self) -> bytes:
        library = self._engine and self._engine / "bin/managed/Sandbox.Engine.dll"
        return library.read_bytes() if library and library.is_file() else b""

    @cached_property
    def _base_code(self) -> str:
        """The engine's base addon ships as source."""
        sources = (self._engine / "addons/base").rglob("*.cs") if self._engine else ()
        return "\n".join(file.read_text(encoding="utf-8", errors="replace") for file in sources)


def _from_packages(packages: Iterable[str]) -> Origin:
    names = sorted(packages)
    listed = ", ".join(names[:3]) + (f" or {len(names) - 3} more" if len(names) > 3 else "")
    return Origin("unknown", f"It may come from the cloud package {listed}.")
