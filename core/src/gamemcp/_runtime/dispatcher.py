"""The one path that every call takes: resolve, validate, capabilities, `gamemcp_call` hooks, run, audit."""

import time
from collections.abc import Mapping
from typing import Any

from gamemcp._base.errors import ToolError
from gamemcp._base.logging import get_logger, is_verbose
from gamemcp._base.results import Result
from gamemcp._capabilities.grants import Grants, read_only_refusal
from gamemcp._capabilities.paths import Paths
from gamemcp._capabilities.secrets import Secrets
from gamemcp._capabilities.written_files import WrittenFiles
from gamemcp._jobs.call import Call
from gamemcp._plugins.call_wrappers import CallWrapper, run_wrapped
from gamemcp._plugins.context import Context, Services, as_failure, run_handler
from gamemcp._plugins.game import Game
from gamemcp._plugins.guard import Guard
from gamemcp._plugins.served_tools import ServedTool
from gamemcp._plugins.server import Server
from gamemcp._registry.listing import CORE_ID
from gamemcp._runtime.audit import AuditLog

MAX_DEPTH = 8
# Added to a wait that the caller asked for, so that the tool can report its own time-out.
WAIT_GRACE = 5.0


class Dispatcher:
    def __init__(
        self,
        *,
        server: Server,
        guard: Guard,
        wrappers: list[CallWrapper],
        grants: Grants,
        paths: Paths,
        written_files: WrittenFiles,
        secrets: Secrets,
        audit_log: AuditLog,
        read_only: bool,
    ) -> None:
        self._server = server
        self._guard = guard
        self._wrappers = wrappers
        self._services = Services(grants, paths, written_files, server.jobs, self.call)
        self._secrets = secrets
        self._audit_log = audit_log
        self._read_only = read_only

    async def call(
        self,
        target: str | ServedTool,
        arguments: Mapping[str, Any] | None,
        call: Call,
        *,
        timeout: float | None = None,
        depth: int = 0,
    ) -> Result:
        """Make a call and wait for it. Failures are returned; only cancellation is raised."""
        started = time.perf_counter()
        given = dict(arguments or {})
        entry, name = (None, target) if isinstance(target, str) else (target, target.name)
        outcome = "cancelled"
        try:
            try:
                entry = entry or await self._server.tools.resolve(name)
                name = entry.name
                result = self._secrets.mask_result(await self._run(entry, given, call, timeout, depth))
            except BaseException as error:
                # A panic in a Rust library is no Exception.
                if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                    raise
                result = self._secrets.mask_result(as_failure(name, error))
            outcome = result.error_code or "ok"
            return result
        finally:
            elapsed = round((time.perf_counter() - started) * 1000, 2)
            self.audit(name, entry.game if entry else None, given, call, outcome, depth=depth, ms=elapsed)

    async def call_or_job(
        self, entry: ServedTool, arguments: Mapping[str, Any] | None, call: Call, patience: float
    ) -> Result:
        """Make a call, but hand back a job if it outlasts `patience`: the seconds that MCP clients wait."""
        job = self._server.jobs.launch(entry.name, call, lambda: self.call(entry, arguments, call))
        try:
            result = await job.wait(patience)
            # By now the call has said whether its caller asked for more.
            result = result or await job.wait(call.asked_wait - patience)
        except BaseException:
            job.cancel()
            raise
        if result is not None:
            return result
        self._server.jobs.publish(job)
        return Result(job.still_running())

    def audit(
        self, name: str, game: Game | None, arguments: Mapping[str, Any], call: Call, outcome: str, **more: Any
    ) -> None:
        names = [str(key)[:100] for key in arguments][:100]
        fields = {"tool": name[:200], "game": game and game.id, "source": call.source, "arguments": names}
        self._audit_log.record({**fields, "outcome": outcome, **more})
        if is_verbose():
            get_logger().debug("call", **fields, outcome=outcome, **more)

    async def _run(
        self, entry: ServedTool, given: dict[str, Any], call: Call, timeout: float | None, depth: int
    ) -> Result:
        tool, game = entry.tool, entry.game
        if depth > MAX_DEPTH:
            raise ToolError("nested_too_deep", f"Calls are nested more than {MAX_DEPTH} deep. Call the tool directly.")
        if self._read_only and not (tool.read_only or tool.routes):
            raise read_only_refusal(entry.name)
        validated = tool.validate(given, entry.name)
        self._check_capabilities(entry, validated)
        if game.id != CORE_ID:
            call.games[game] = None
            self._server.games.called.add(game.id)
        seconds = tool.timeout if timeout is None else timeout
        if tool.asked_wait:
            wait, is_the_callers = tool.wait_in(validated)
            seconds = max(seconds, wait + WAIT_GRACE) if wait else seconds
            if wait and is_the_callers:
                call.asked_wait = max(call.asked_wait, wait + WAIT_GRACE)
        context = Context(self._services, game, entry.name, call, depth)

        def begin() -> Any:
            if tool.is_async:
                return tool.invoke(context, validated)
            return game.host.in_thread(tool.invoke, context, validated)

        return await run_wrapped(
            self._wrappers,
            self._guard,
            {"ctx": context, "tool": tool, "arguments": given},
            lambda: run_handler(entry.name, begin, seconds, read_only=tool.read_only),
        )

    def _check_capabilities(self, entry: ServedTool, validated: Any) -> None:
        tool, game, grants = entry.tool, entry.game, self._services.grants
        if game.id != CORE_ID:
            grants.require_unblocked(game)
        for capability in tool.requires:
            grants.require(game, capability, entry.name)
        for argument, capabilities in tool.argument_requires.items():
            if tool.is_given(argument, validated):
                for capability in capabilities:
                    grants.require(game, capability, f"The argument '{argument}' of {entry.name}")
