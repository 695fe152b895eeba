"""The images, sounds and clips that calls name, made into components. The world keeps its own copy of each file."""

import io
from collections.abc import Iterable
from dataclasses import replace

from gamemcp import ToolError, did_you_mean
from gamemcp_bevy.engine.audio.cues import CUE_NAMES
from gamemcp_bevy.engine.audio.recordings import MAX_SOUND_BYTES, SOUND_SUFFIXES, decode
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.formats.files import read_bytes
from gamemcp_bevy.engine.formats.gltf.importing import Imported
from gamemcp_bevy.engine.formats.images import IMAGE_SUFFIXES, open_image
from gamemcp_bevy.engine.formats.loading import find_file, find_model, load_model
from gamemcp_bevy.engine.geometry.clips import movement_clips
from gamemcp_bevy.engine.geometry.models import fitted
from gamemcp_bevy.engine.geometry.transforms import matrix_of, transform_points, triple
from gamemcp_bevy.engine.registry import Json
from gamemcp_bevy.engine.world import Entity, Transaction, Transform
from gamemcp_bevy.engine.world.components.appearance import Texture
from gamemcp_bevy.engine.world.components.models import Model
from gamemcp_bevy.engine.world.components.sounds import SoundFiles
from gamemcp_bevy.shared.tools.characters import HUMANOID

EVERY_CLIP = "all"


class Textures:
    """One for each call, so that a batch reads a file once."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._read: dict[str, Texture] = {}

    def at(self, path: str) -> Texture:
        if path not in self._read:
            file = find_file(path, self._call.engine.config.read_folders, IMAGE_SUFFIXES)
            data = read_bytes(file)
            try:
                image = open_image(data, str(file))
            except ValueError as error:
                raise ToolError("invalid_image", f"{error}. Save it again as a PNG file.") from error
            if image.format == "WEBP":  # Few programs would open an export that held it.
                image.save(converted := io.BytesIO(), "PNG")
                data = converted.getvalue()
            asset = self._call.world.assets.add(data, "png" if data.startswith(b"\x89PNG") else "jpg")
            self._read[path] = Texture(asset=asset, file=file.name)
        return self._read[path]


def with_sound_files(call: Call, edit: Transaction, entity: Entity, paths: Iterable[str]) -> Entity:
    """The entity, holding these files. A path means one sound throughout a world."""
    files = {path: _store_sound(call, path) for path in paths}
    for other, held in call.world.having(SoundFiles) if files else ():
        renewed = {path: files.get(path, asset) for path, asset in held.files.items()}
        if renewed != held.files and (staged := edit.find(other.name)):
            edit.put(staged.having(SoundFiles(files=renewed)))
    own = entity.get(SoundFiles)
    return entity.having(SoundFiles(files=(own.files if own else {}) | files)) if files else entity


def _store_sound(call: Call, path: str) -> str:
    try:
        file = find_file(path, call.engine.config.read_folders, SOUND_SUFFIXES)
    except ToolError as error:
        raise ToolError(error.code, f"{error.message} The built-in sounds are {', '.join(CUE_NAMES)}.") from error
    data = read_bytes(file, MAX_SOUND_BYTES)
    for _ in decode(data, str(file)):  # To its end, where the damage may be.
        pass
    return call.world.assets.add(data, file.suffix if file.suffix.lower() in SOUND_SUFFIXES else "snd")


def clips_named(name: str, model: Model | None, wanted: str) -> tuple[str, ...]:
    """The clips that a caller means, by a name in any letter case, by idle, walk, run or jump, or by "all"."""
    names = [clip.name for clip in model.clips] if model else []
    if model is None or not names:
        raise ToolError(
            "no_animations",
            f"{name!r} has no clips. Load an animated model with gen_load_gltf, without segment. To move a thing as "
            "a whole, use gen_add_behavior.",
        )
    folded = wanted.strip().casefold()
    known = movement_clips(model.clips) | {clip.casefold(): clip for clip in names}
    if wanted in names or folded in known:
        return (wanted if wanted in names else known[folded],)
    if folded == EVERY_CLIP:
        return tuple(names)
    hint = did_you_mean(wanted, names) or f" It has {', '.join(names[:20])}; gen_entity_info lists them all."
    raise ToolError("animation_not_found", f"{name!r} has no clip named {wanted!r}.{hint}")


def character_model(call: Call, path: str) -> Imported | None:
    """None for the built-in figure. It can take seconds and needs no lock."""
    try:
        return (
            None
            if path == HUMANOID
            else load_model(find_model(path, call.engine.config.read_folders), call.world.assets)
        )
    except ToolError as error:
        raise ToolError(
            error.code, f"model is {HUMANOID} or a glTF file. {error.message}", cause=error.cause
        ) from error


def standing(call: Call, model: Imported, height: float, *, feet: float = 0, turn: float = 0) -> Imported:
    """The model and its lights, fitted as by `fitted`."""
    assert model.whole is not None
    whole = fitted(call.world.assets, model.whole, height, feet=feet, turn=turn)
    assert whole.file is not None
    placement = whole.file.placement
    places = (transform_points(matrix_of(placement), light.transform.position) for light in model.children)
    moved = (Transform(position=triple(place), rotation_degrees=placement.rotation_degrees) for place in places)
    lights = [replace(light, transform=transform) for light, transform in zip(model.children, moved, strict=True)]
    return replace(model, whole=whole, children=lights)


def describe_character_model(model: Imported | None) -> Json:
    if model is None or model.whole is None or model.whole.file is None:
        return {}
    return {
        "model_scaled_by": float(f"{model.whole.file.placement.scale[1]:.4g}"),
        "movement_clips": movement_clips(model.whole.clips),
        "not_carried_over": model.lost,
        **({"not_drawn": model.not_drawn} if model.not_drawn else {}),
    }
