"""Finding a world or a model by what a user calls it, and bringing it into the live world."""

import itertools
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from gamemcp import ToolError, did_you_mean
from gamemcp.files import caller_path
from gamemcp_bevy.engine.formats.files import read_bytes
from gamemcp_bevy.engine.formats.gltf.container import OUR_EXTRAS, Container, refusing_malformed
from gamemcp_bevy.engine.formats.gltf.importing import Imported, free_names, import_gltf
from gamemcp_bevy.engine.formats.gltf.restoring import has_gameplay, is_our_export, restore
from gamemcp_bevy.engine.formats.images import open_image
from gamemcp_bevy.engine.formats.localgpt.worlds import read_localgpt
from gamemcp_bevy.engine.formats.saves import RON_FILE, SKILL_FILE, WORLD_FILE, read_save, world_file
from gamemcp_bevy.engine.geometry.parts import parts_of
from gamemcp_bevy.engine.world import Entity, Transaction, World
from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.interactions import items_asked_for
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.shared.limits import MAX_NAME_LENGTH

MODEL_SUFFIXES = (".glb", ".gltf")
_MOST_FOLDERS_SEARCHED = 10_000


@dataclass
class Loaded:
    """Contents that have been checked, with their assets stored.

    Attributes:
        lost: What the file holds and the contents do not.
        renamed: Old and new names of the entities that `add_to` had to rename.
    """

    contents: Patch
    lost: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)

    def add_to(self, edit: Transaction, world: World) -> None:
        """Add these contents to those of the world, whose own names, player, camera, sky and so on win."""
        entities = {name: entity for name, entity in self.contents.entities.items() if entity}
        singletons = {key: value for key, value in self.contents.singletons.items() if key not in world.singletons}
        self.lost += [f"{key} (the world has its own)" for key in self.contents.singletons if key not in singletons]
        referred_to = {
            name for holder in [*entities.values(), *singletons.values()] if holder for name in holder.references()
        }
        referred_to.update(item for entity in entities.values() for item in items_asked_for(entity))
        free_name = free_names(lambda name: name in entities or name in world.entities)
        for name in sorted(entities.keys() & world.entities.keys()):
            if name in referred_to:
                raise ToolError(
                    "duplicate_name",
                    f"Both worlds have an entity named {name!r}, and others refer to it by that name. "
                    "Delete it first, or load with clear set to true.",
                )
            self.renamed[name] = free_name(name)
        for name, entity in entities.items():
            parent = self.renamed.get(entity.parent or "", entity.parent)
            edit.add(replace(entity, name=self.renamed.get(name, name), parent=parent))
        edit.merge(Patch({}, singletons))
        for name, entity in entities.items():
            if entity.get(Player) and world.having(Player) and edit.find(self.renamed.get(name, name)):
                gone = edit.delete(self.renamed.get(name, name))
                self.renamed = {old: new for old, new in self.renamed.items() if new not in gone}
                self.lost.append(f"the player {name!r} (the world has its own)")


def load_world(file: Path, assets: AssetStore) -> Loaded:
    """Read a world.json, a world.ron or a model. It can take seconds and needs no lock."""
    trial = World(assets)
    lost: list[str] = []
    with trial.edit("load") as edit:
        if file.suffix.lower() in MODEL_SUFFIXES and (restored := _restored(file, assets)):
            contents, lost = restored
            edit.merge(contents)
        elif file.suffix.lower() in MODEL_SUFFIXES:
            model = load_model(file, assets)
            model.add_to(edit, Entity(file.stem[:MAX_NAME_LENGTH]))
            lost = model.lost
        elif file.suffix.lower() == ".ron":
            contents, lost = read_localgpt(file, assets)
            edit.merge(contents)
        else:
            edit.merge(read_save(file, assets))
    # In the live world, one entity that cannot be built would fail every look at it.
    textures_checked: set[bytes | None] = {None}
    for entity in trial.entities.values():
        if any(any(component.asset_ids()) for component in entity.components.values()):
            try:
                for texture in {part.surface.texture for part in parts_of(trial, entity)} - textures_checked:
                    open_image(texture or b"", "a texture")
                    textures_checked.add(texture)
            except ValueError as error:
                raise ToolError("invalid_world", f"In {file}, {entity.name!r} is damaged: {error}.") from error
    return Loaded(trial.contents(), lost)


def load_model(file: Path, assets: AssetStore, *, segment: bool = False) -> Imported:
    with _naming(file):
        return import_gltf(read_bytes(file), assets, folder=file.parent, segment=segment)


def holds_gameplay(file: Path) -> bool:
    """Whether a model is one of our exports, with more in it than things to look at."""
    data = read_bytes(file)
    with _naming(file), refusing_malformed():
        return OUR_EXTRAS.encode() in data and has_gameplay(Container(data, file.parent))


def _restored(file: Path, assets: AssetStore) -> tuple[Patch, list[str]] | None:
    data = read_bytes(file)
    with _naming(file), refusing_malformed():
        export = Container(data, file.parent)
        return restore(export, assets) if is_our_export(export) else None


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        if error.message.startswith(str(file)):
            raise
        raise ToolError(error.code, f"{file}: {error.message}", cause=error.cause) from error


def find_world(path: str, folders: Sequence[Path]) -> Path:
    """The file to load, for a world's name, its folder or one of its files. `folders` are `host.read_folders`."""
    for place in _places(path, folders, "skills", "", "exports"):
        folder = place.parent if place.name == SKILL_FILE else place
        if file := world_file(folder) or (place if os.path.isfile(place) else None):  # noqa: PTH113 (never raises)
            return file.resolve()
    saved = saved_worlds(folders)
    for name, file in saved.items():
        if name.casefold() == path.strip().casefold():
            return file.resolve()
    raise ToolError(
        "world_not_found",
        f"{path!r} is neither a saved world's name nor a folder with {WORLD_FILE} or {RON_FILE}."
        f"{did_you_mean(path, saved)} gen_list_worlds shows those in the workspace, {folders[0]}.",
    )


def find_model(path: str, folders: Sequence[Path]) -> Path:
    return find_file(path, folders, MODEL_SUFFIXES)


def find_file(path: str, folders: Sequence[Path], suffixes: tuple[str, ...]) -> Path:
    """A path may be relative to one of the folders. A bare name is searched for all through each in turn."""
    for place in _places(path, folders, "", "exports"):
        if os.path.isfile(place):  # noqa: PTH113 (never raises)
            return place.resolve()
    given, seen = caller_path(path), []
    for folder in folders if len(given.parts) == 1 else ():
        walk = itertools.islice(os.walk(folder), _MOST_FOLDERS_SEARCHED)
        files = [Path(top, name) for top, _, names in walk for name in names if name.lower().endswith(suffixes)]
        found = sorted(file for file in files if given.name.casefold() in (file.name.casefold(), file.stem.casefold()))
        if len(found) > 1:
            choices = " or ".join(map(str, found[:5]))
            raise ToolError("ambiguous_path", f"{path!r} could be {choices}. Give the whole path.")
        if found:
            return found[0].resolve()
        seen += [file.name for file in files]
    advice = f"Give a whole path, or one in the workspace, {folders[0]}."
    raise ToolError("file_not_found", f"There is no file {path!r}.{did_you_mean(path, seen)} {advice}")


def saved_worlds(folders: Sequence[Path]) -> dict[str, Path]:
    """The file of each world that has a name, by that name. The first folder that has the name wins."""
    saved = (world for folder in reversed(folders) for world in sorted((folder / "skills").glob("*")))
    return {world.name: file for world in saved if (file := world_file(world))}


def _places(path: str, folders: Sequence[Path], *inner: str) -> Iterator[Path]:
    given = caller_path(path)
    return (folder / name / given for folder in folders for name in inner)
