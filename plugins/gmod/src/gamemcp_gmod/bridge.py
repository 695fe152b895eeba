"""The file bridge to one realm: requests go into `in/`, and answers come back through `out/`."""

import contextlib
import itertools
import json
import secrets
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Protocol

import anyio

from gamemcp import Bridge, NextAction, ToolError
from gamemcp_gmod.definitions import Realm
from gamemcp_gmod.install import Install
from gamemcp_gmod.mailbox import Mailbox
from gamemcp_gmod.posting import Poster
from gamemcp_gmod.wire import MAX_FILE_BYTES, ManifestFile, objects_in, read_json

MAX_REQUEST_BYTES = 16 * 1024 * 1024
# Handing a smaller answer to a thread takes longer than reading it.
_THREADED_ANSWER_BYTES = 32 * 1024
# Ends the name of a file with several answers.
_SHARED = ".shared"
_FASTEST_POLL = 0.001
_SLOWEST_POLL = 0.025
# A wait is polled at this fraction of its age, so polling never adds more than that to it.
_POLL_SHARE = 0.05
_CRASH_CHECK_SECONDS = 0.5
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_STATUS = NextAction("host_status", "See whether the game is running.")
_LOG = NextAction("engine_log", "Read the game's last words.", {"limit": 40})


class Owner(Protocol):
    """What a bridge needs of its game."""

    @property
    def install(self) -> Install: ...

    async def find_install(self) -> Install: ...

    def is_dedicated(self) -> bool: ...

    def apply_manifests(self) -> None: ...


class RealmBridge(Bridge):
    """One link lasts as long as one start of the addon's bridge, so a map change or a reload ends it.

    Attributes:
        hello: The latest answer to `_ping`.
    """

    def __init__(self, owner: Owner, realm: Realm, session: str, ping_timeout: float) -> None:
        # The link has its own deadline, with a better message.
        super().__init__(connect_timeout=ping_timeout + 30)
        self._owner = owner
        self.realm = realm
        self.hello: dict[str, Any] = {}
        self.ping_timeout = ping_timeout
        self._prefix = f"{session}__"
        self._numbers = itertools.count(1)
        self._manifest: ManifestFile | None = None
        self._awaited: set[str] = set()
        self._sent = anyio.Event()
        self._last_sent = 0.0

    @staticmethod
    def new_session() -> str:
        return secrets.token_hex(8)

    def manifest(self) -> dict[str, Any]:
        if self._manifest is None:
            self._manifest = ManifestFile(self._owner.install.mailbox / f"manifest_{self.realm}.json")
        return self._manifest.read()

    async def call(
        self, function_id: str, arguments: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> dict[str, Any]:
        """A function's result as the addon sent it, which may be a refusal."""
        await self._owner.find_install()
        if self.state == "connected" and not self.in_flight and self._interruption():
            # The game came back while we were idle. Nothing has been sent, so this call can use a new link.
            await self.close()
        try:
            result: dict[str, Any] = await self.request(function_id, arguments, timeout=timeout)
        except ToolError as error:
            if error.code == "timeout" and not self.in_flight:
                await self.close()
            raise
        return result

    async def ping(self) -> dict[str, Any]:
        self.hello = await self.call("_ping", timeout=self.ping_timeout)
        return self.hello

    async def check(self) -> None:
        await self.ping()

    def request_failed(self, error: ToolError, *, may_have_run: bool) -> ToolError:
        failure = super().request_failed(error, may_have_run=may_have_run)
        if self.state != "connected" and not may_have_run and error.code != "interrupted":
            # Why there is no link is the whole story, and host_status shows it as a hint.
            failure.message = error.message
        return failure

    def new_request_id(self) -> str:
        # The addon runs requests in name order, so the numbers are padded.
        return f"{self._prefix}{next(self._numbers):012x}"

    async def send(self, request_id: Any, method: str, params: Mapping[str, Any]) -> None:
        content = _encoded(request_id, method, params)
        self._awaited.add(request_id)
        # A call on its own goes at once.
        self._poster.post(request_id, content, may_share=self.in_flight > 1 and self.hello.get("shared_files") is True)
        self._last_sent = anyio.current_time()
        self._sent.set()

    def withdraw(self, request_id: Any) -> bool:
        self._awaited.discard(request_id)
        # Our addon runs a request only if it was the one to delete it. Another may have read it already.
        return self._poster.take_back(request_id) and "boot_id" in self.hello

    async def run_link(self, ready: Callable[[], None]) -> None:
        await self._owner.find_install()
        if (absence := self._known_absence()) is not None:
            raise absence
        await self._refuse_shared_folder()
        self.hello = await self._greet()
        try:
            self._mailbox.leave_canary()
            self._owner.apply_manifests()
            ready()
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch_for_crash)
                tasks.start_soon(self._poster.run)
                await self._read_answers()
        finally:
            self._mailbox.remove_canary()

    @cached_property
    def _mailbox(self) -> Mailbox:
        return Mailbox(self._owner.install.mailbox / self.realm, self._prefix)

    @cached_property
    def _poster(self) -> Poster:
        return Poster(self._mailbox, lambda request_id, error: self._deliver({request_id: self._unwritable(error)}))

    def _unwritable(self, error: OSError) -> ToolError:
        message = f"Cannot write to {self._mailbox.inbox}: {error.strerror}. Mend that, or run mcp_reload in the game."
        return ToolError("bridge_unwritable", message, cause="environment", executed=False)

    def _known_absence(self) -> ToolError | None:
        """Why this realm cannot answer, where that shows without waiting for it."""
        if self.realm == "client" and self._owner.is_dedicated():
            message = "A dedicated server has no client of its own. _cl tools reach a player who has opted in."
            return ToolError("no_client_realm", message, cause="state")
        if not self._mailbox.inbox.is_dir():
            return self._silence("The addon has never run there: run 'gamemcp setup gmod', then load a map.")
        if self.manifest().get("stopped"):
            return self._silence("The game has quit, is in its main menu or is changing map.")
        return None

    async def _refuse_shared_folder(self) -> None:
        """Servers of one install all read the same inbox, so a call would reach whichever looks first."""
        if not self._owner.is_dedicated():
            return
        from gamemcp_gmod.engine_processes import find_servers

        if len(servers := await self.game.host.in_thread(find_servers, self._owner.install)) > 1:
            raise ToolError(
                "several_servers",
                f"{len(servers)} dedicated servers run from {self._owner.install.root} (pids "
                f"{', '.join(str(server.pid) for server in servers)}), and a call could reach any of them. Ask the "
                "user to close all but one, or to give each its own install.",
                cause="environment",
            )

    def _silence(self, reason: str) -> ToolError:
        message = f"Garry's Mod's {self.realm} realm is not answering in {self._owner.install.game_dir}. {reason}"
        launch = NextAction("host_launch", "Start the game, if it is not running.")
        return ToolError("not_connected", message, cause="environment", next_actions=[_STATUS, launch])

    async def _greet(self) -> dict[str, Any]:
        request_id = self.new_request_id()
        try:
            with anyio.move_on_after(self.ping_timeout):
                for attempt in itertools.count():
                    answer = (await self._take_answers()).get(request_id)
                    if isinstance(answer, dict):
                        return self._without_events(answer)
                    # A bridge that is starting wipes what waits for it, and a ping is safe to send again.
                    if attempt % 25 == 0 and not self._mailbox.is_waiting(request_id):
                        self._mailbox.post(request_id, _encoded(request_id, "_ping", {}))
                    await anyio.sleep(0.01)
        except OSError as error:
            raise self._unwritable(error) from None
        finally:
            self.withdraw(request_id)
        raise self._silence("The game is not running, is still loading, is frozen, or is paused with mcp_enable 0.")

    async def _read_answers(self) -> None:
        checked_at = 0.0
        while True:
            if not self.in_flight:
                self._sent = anyio.Event()
                await self._sent.wait()
            age = anyio.current_time() - self._last_sent
            await anyio.sleep(min(_SLOWEST_POLL, max(_FASTEST_POLL, age * _POLL_SHARE)))
            interruption = None
            # Looked at first, so that every answer written before the interruption is still delivered.
            if anyio.current_time() - checked_at >= _SLOWEST_POLL:
                interruption, checked_at = self._interruption(), anyio.current_time()
            if answers := await self._take_answers():
                self._deliver(answers)
                self._owner.apply_manifests()
            if interruption:
                raise interruption

    def _interruption(self) -> ToolError | None:
        if self._mailbox.has_canary() and not self.manifest().get("stopped"):
            return None
        message = "The game changed map, reloaded the addon or quit."
        return ToolError("interrupted", message, cause="state", next_actions=[_STATUS])

    async def _take_answers(self) -> dict[str, dict[str, Any] | ToolError]:
        """Read and delete this host's whole answers."""
        answers: dict[str, dict[str, Any] | ToolError] = {}
        for request_id in self._mailbox.answered():
            with contextlib.suppress(OSError):
                size = self._mailbox.answer_size(request_id)
                if size > MAX_FILE_BYTES:
                    problem = f"is over {MAX_FILE_BYTES} bytes. Ask for less"
                    answers[request_id] = _bad_answer(problem, "reply_too_large")
                elif (document := await self._read(self._mailbox.answer_file(request_id), size)) is not None:
                    answers |= _results_in(document, request_id)
                elif request_id in self._awaited or request_id.endswith(_SHARED) or self.state != "connected":
                    continue
                self._mailbox.discard_answer(request_id)
        return answers

    async def _read(self, path: str, size: int) -> Any:
        if size < _THREADED_ANSWER_BYTES:
            return read_json(path, size)
        return await self.game.host.in_thread(read_json, path, size)

    def _deliver(self, answers: Mapping[str, dict[str, Any] | ToolError]) -> None:
        for request_id, answer in answers.items():
            self._awaited.discard(request_id)
            self._poster.forget(request_id)
            if isinstance(answer, ToolError):
                self.reject(request_id, answer)
            else:
                self.resolve(request_id, self._without_events(answer))

    def _without_events(self, result: dict[str, Any]) -> dict[str, Any]:
        if dropped := result.pop("_mcp_dropped", None):
            self.game.events.emit("dropped", f"{dropped} earlier lines were lost: see engine_log.", realm=self.realm)
        for event in objects_in(result.pop("_mcp_passive", None)):
            job = {key: event[key] for key in ("job_id", "tool") if key in event}
            self.game.events.emit(str(event.get("kind")), str(event.get("text", "")), realm=self.realm, **job)
        return result

    async def _watch_for_crash(self) -> None:
        """A game that crashes leaves no sign in the files, so its process is watched."""
        from gamemcp_gmod.engine_processes import find_engines

        engines = await self.game.host.in_thread(find_engines, self._owner.install)
        if not engines:
            return
        while any(engine.alive() is not False for engine in engines):
            await anyio.sleep(_CRASH_CHECK_SECONDS)
        message = "Garry's Mod has crashed or quit."
        raise ToolError("game_exited", message, cause="game", next_actions=[_LOG, _STATUS])


def _encoded(request_id: str, function_id: str, arguments: Mapping[str, Any]) -> bytes:
    request = {"id": request_id, "function_id": function_id, "args": arguments}
    content = _ENCODER.encode(request).encode(errors="replace")
    if len(content) > MAX_REQUEST_BYTES:
        message = f"The arguments take {len(content)} bytes; the limit is {MAX_REQUEST_BYTES}. Send less at once."
        raise ToolError("too_large", message, executed=False)
    return content


def _results_in(document: Any, name: str) -> dict[str, dict[str, Any] | ToolError]:
    if not name.endswith(_SHARED):
        return {name: _result_in(document, name)}
    answers = objects_in(document.get("answers")) if isinstance(document, dict) else []
    return {str(answer.get("id")): _result_in(answer, str(answer.get("id"))) for answer in answers}


def _result_in(document: Any, request_id: str) -> dict[str, Any] | ToolError:
    if isinstance(document, dict) and document.get("id") == request_id and isinstance(document.get("result"), dict):
        result: dict[str, Any] = document["result"]
        return result
    return _bad_answer("is not in the bridge's format. Run 'gamemcp doctor'")


def _bad_answer(problem: str, code: str = "bad_answer") -> ToolError:
    message = f"The game's answer {problem}. The call may have run."
    return ToolError(code, message, cause="game", executed="unknown")
