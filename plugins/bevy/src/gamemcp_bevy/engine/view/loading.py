"""Assets that Bevy takes only from files."""

import contextlib
import logging
import secrets
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pybevy.assets import AssetServer
from pybevy.ecs import World
from pybevy.image import ImageAddressMode, ImageFilterMode, ImageLoaderSettings, ImageSampler, ImageSamplerDescriptor  # type: ignore[attr-defined]

_ASSETS = Path("assets")
_maker = ThreadPoolExecutor(max_workers=1)

logger = logging.getLogger(__name__)


class Loading:
    """Makes a file off the view's thread, has Bevy load it, and deletes it. The asset lives as long as this.

    Attributes:
        handle: None until it is loaded.
        failure: Why it never will be.
    """

    def __init__(self, suffix: str, make: Callable[[], bytes], load: Callable[[AssetServer, str], Any]) -> None:
        self.path = f"drawn/{secrets.token_hex(8)}.{suffix}"
        self.handle: Any = None
        self.failure: str | None = None
        self._load = load
        self._pending: Any = None
        self._written = _maker.submit(_write, _ASSETS / self.path, make)

    def is_settled(self, ecs: World) -> bool:
        """Ask once a frame until it is true: asking moves the work on."""
        if self.handle is not None or self.failure is not None:
            return True
        if not self._written.done():
            return False
        if error := self._written.exception():
            logger.error("%s could not be made", self.path, exc_info=error)
            self.failure = "memory ran out" if isinstance(error, MemoryError) else str(error)
            return True
        server = ecs.resource(AssetServer)
        self._pending = self._pending or self._load(server, self.path)
        if server.is_loaded_with_dependencies(self._pending):
            self.handle = self._pending
        elif server.load_state(self._pending).is_failed():
            self.failure = "Bevy's loader refused it, for the reason in the engine's log"
        else:
            return False
        with contextlib.suppress(OSError):
            (_ASSETS / self.path).unlink()
        return True


def are_settled(loadings: Iterable[Loading | None], ecs: World) -> bool:
    unsettled = [loading for loading in loadings if loading and not loading.is_settled(ecs)]
    return not unsettled


def loading_image(make_ktx2: Callable[[], bytes], *, is_srgb: bool = True) -> Loading:
    """An image that repeats, and is filtered smoothly."""

    def load(server: AssetServer, path: str) -> Any:
        repeat, linear = ImageAddressMode.Repeat, ImageFilterMode.Linear
        sampler = ImageSampler.descriptor(ImageSamplerDescriptor(repeat, repeat, repeat, linear, linear, linear))
        return server.load_image_with_settings(path, ImageLoaderSettings(is_srgb, sampler))

    return Loading("ktx2", make_ktx2, load)


def _write(path: Path, make: Callable[[], bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(make())
