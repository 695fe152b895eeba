"""What the three live sources share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from gamemcp import Host, ToolError
from gamemcp_sbox.editor.link import Link, reading_reply
from gamemcp_sbox.model import SceneInfo, Source

T = TypeVar("T")
Json = dict[str, Any]

INSTALL_LIBRARY = "Ask the user to install the editor library with: gamemcp setup sbox"
GAME_ELSEWHERE = "The game is running in another tab. This server reads only the active one."


class LiveSource(Source):
    """The editor during one call. Nothing is kept for the next, so each answer is about the scene as it is.

    Attributes:
        info: The scene that queries read, or None if none is open.
    """

    def __init__(self, host: Host[Any], link: Link, info: SceneInfo | None) -> None:
        super().__init__()
        self.link = link
        self.info = info
        self._host = host
        self._requests = 0

    @abstractmethod
    async def convars(self, wanted: str) -> tuple[list[Json], list[str]]:
        """The console's entries with `wanted` in their name, and the assemblies that could not be searched."""

    @abstractmethod
    async def run(self, command: str) -> str:
        """Run a console command and give what it printed."""

    def _open_scene(self) -> SceneInfo:
        if self.info is None:
            message = "No scene is open in the s&box editor. Open one, or pass scene to read a saved file."
            raise ToolError("no_scene", message, cause="state")
        return self.info

    def _expect_scene(self, name: str) -> None:
        """One answer takes several requests, and the user may switch tabs between them."""
        if name != self._open_scene().name:
            message = f"The editor went from the scene '{self._open_scene().name}' to '{name}' meanwhile. Call again."
            raise ToolError("scene_changed", message, cause="state")

    def _spend(self, requests: int, limit: int) -> None:
        if self._requests + requests > limit:
            message = (
                f"This server tells of objects one at a time, and {self._requests + requests:,} is over the limit of "
                f"{limit:,} for a query. Filter by name, path or component, or pass scene. {INSTALL_LIBRARY}"
            )
            raise ToolError("scene_too_large", message, cause="config")
        self._requests += requests

    def _note_vanished(self, ids: Sequence[str]) -> None:
        if ids:
            self.warnings.append(f"{len(ids)} object(s) went away while the scene was read. Their fields are null.")

    async def _parse(self, parser: Callable[..., T], *args: Any) -> T:
        with reading_reply():
            return await self._host.in_thread(parser, *args)
