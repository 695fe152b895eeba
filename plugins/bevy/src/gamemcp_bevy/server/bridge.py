"""The server's end of the link: it starts the engine process whenever there is none."""

import contextlib
import json
import secrets
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import anyio

from gamemcp import Endpoint, Host, JsonLinesBridge, ToolError, in_daemon_thread
from gamemcp_bevy.shared.settings import BevySettings, EngineConfig

_START_SECONDS = 120
_STOP_SECONDS = 5
_LARGEST_LOG = 5_000_000


class EngineBridge(JsonLinesBridge):
    """One engine at a time, always on the world that is journalled in `folder`."""

    def __init__(self, host: Host[BevySettings], folder: Path, settings: BevySettings) -> None:
        super().__init__(connect_timeout=_START_SECONDS)
        self.folder = folder
        self.log_file = folder / "engine.log"
        self._host = host
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def exit_code(self) -> int | None:
        """Set while the last engine has ended by itself and no other has started."""
        return None if self._process is None else self._process.poll()

    async def request(
        self, method: str, params: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> Any:
        if self.state == "connected" and not self.running:
            await self.close()  # Rather than send to a link that has not yet noticed.
        return await super().request(method, params, timeout=timeout)

    async def locate(self) -> Endpoint:
        if (last := self._process) is not None:
            await self._end_process(force=False)
            what = f"ended unexpectedly (exit code {last.returncode})" if last.returncode else "lost its link"
            self.game.events.emit(
                "warning",
                f"The Bevy engine {what} and is restarting with every acknowledged edit. Its log is {self.log_file}.",
            )
        config = EngineConfig(
            token=secrets.token_urlsafe(32),
            folder=self.folder,
            read_folders=self._host.read_folders,
            settings=self._settings,
        )
        try:
            process = self._process = self._launch()
            assert process.stdin is not None and process.stdout is not None
            process.stdin.write(config.model_dump_json().encode() + b"\n")
            process.stdin.flush()
            line = await in_daemon_thread(_only_line, process.stdout)
        except OSError as error:
            raise ToolError("engine_failed", f"The Bevy engine cannot start: {error}.", cause="environment") from error
        answer: dict[str, Any] = json.loads(line) if line else {"error": f"See {self.log_file}."}
        if "port" not in answer:
            await self._end_process(force=True)
            raise ToolError("engine_failed", f"The Bevy engine did not start. {answer['error']}", cause="environment")
        return Endpoint("127.0.0.1", answer["port"], config.token)

    async def stop(self, *, force: bool = False) -> None:
        """End the engine. Its world stays in the journal, for the next request."""
        with anyio.CancelScope(shield=True):
            await self.close()
            await self._end_process(force=force)

    def _launch(self) -> "subprocess.Popen[bytes]":
        from gamemcp.processes import child_environment  # It loads psutil.

        self.folder.mkdir(parents=True, exist_ok=True)
        # pybevy opens a control port of its own when PYBEVY_MCP is set.
        environment = {name: value for name, value in child_environment().items() if not name.startswith("PYBEVY_")}
        environment |= {"NO_COLOR": "1", "OPENBLAS_NUM_THREADS": "1"}
        keep_log = self.log_file.exists() and self.log_file.stat().st_size < _LARGEST_LOG
        with self.log_file.open("ab" if keep_log else "wb") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "gamemcp_bevy.engine"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    async def _end_process(self, *, force: bool) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        assert process.stdin is not None
        with contextlib.suppress(OSError):
            process.stdin.close()  # The engine's signal to exit.
        with anyio.CancelScope(shield=True):
            with anyio.move_on_after(0 if force else _STOP_SECONDS):
                await _exited(process)
            process.kill()
            await _exited(process)


def _only_line(stream: IO[bytes]) -> bytes:
    """The reader closes it: any other thread would wait for as long as some process holds the pipe open."""
    with stream:
        return stream.readline()


async def _exited(process: "subprocess.Popen[bytes]") -> None:
    # Polled, because all of the plugin's threads may be busy.
    while process.poll() is None:
        await anyio.sleep(0.01)
