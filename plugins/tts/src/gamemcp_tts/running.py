"""Running the caller's Lua in the game."""

import contextlib
import math
from collections.abc import Mapping
from typing import Any

import anyio

from gamemcp import ToolError
from gamemcp_tts import lua
from gamemcp_tts.console import without_our_tag
from gamemcp_tts.link import wire
from gamemcp_tts.link.bridge import LOST_AFTER_SECONDS, is_chunk_error, is_syntax_error
from gamemcp_tts.link.wire import FromGame, Message
from gamemcp_tts.locations import locate
from gamemcp_tts.operations import no_answer
from gamemcp_tts.session import Session

_MAX_LATE_OUTPUT = 10_000
# Up to here upstream reports `return`, since it always waits this long.
_SHORT_LISTEN_SECONDS = 0.25


class Execution:
    """One call of tts_execute_lua."""

    def __init__(self, session: Session, code: str, guid: str, *, max_seconds: float, listen_seconds: float) -> None:
        self._session = session
        self._code = code
        self._guid = self._runs_in = guid
        self._max_seconds = max_seconds
        self._deadline = anyio.current_time() + max_seconds
        self._listen_seconds = listen_seconds
        self._quiet = anyio.CancelScope()
        self._late_error: Message | None = None
        self._last_line = code.rstrip().count("\n") + 1
        self._result: Message = {"prints": [], "customMessages": [], "finishedBy": "return", "timedOut": False}

    async def run(self) -> Message:
        console = self._session.console
        with contextlib.ExitStack() as after_return:
            chunk = await self._take_turn()
            try:
                with console.holding() as held:
                    after_return.enter_context(console.signals(chunk.token, self._on_signal))
                    after_return.callback(self._publish_unclaimed_error)
                    await self._send(chunk, held)
                    listens = self._listen_seconds > 0 and self._result["finishedBy"] == "return"
                    if listens:
                        after_return.enter_context(console.listening(self._take_late_output))
            finally:
                self._session.turn.release()
            if listens:
                await self._listen()
        return self._result

    async def _take_turn(self) -> lua.Chunk:
        """Syntax errors carry no id, so only one chunk that may have one is under way at a time."""
        with anyio.CancelScope(deadline=self._deadline):
            if self._guid != wire.GLOBAL and not await self._session.ask("scripting.has_script", guid=self._guid):
                # The game cannot run code in an object that has no script.
                self._runs_in = wire.GLOBAL
                self._result["ranIn"] = "Global"
            listen_seconds = math.ceil(self._max_seconds) if self._listen_seconds else 0
            chunk = lua.wrap(self._code, guid=self._guid, runs_in=self._runs_in, listen_seconds=listen_seconds)
            await self._session.turn.acquire()
            return chunk
        message = f"The game stayed busy for {self._max_seconds:g} s, so the script did not run. Try again."
        raise ToolError("timeout", message, cause="game", executed=False)

    async def _send(self, chunk: lua.Chunk, held: list[Message]) -> None:
        try:
            seconds = self._deadline - anyio.current_time()
            returned = await self._session.bridge.execute(chunk.text, self._runs_in, seconds, may_not_compile=True)
        except ToolError as error:
            if error.code != "timeout" or error.executed is False:
                raise
            # Where a script stopped printing is the best clue to where it hangs.
            held[:] = [message for message in held if not self._take_late_output(message)]
            note = "The game did not answer in time. The script may have run, or may still be running."
            self._result |= {"finishedBy": "maxWait", "timedOut": True, "executed": "unknown", "note": note}
            return
        if (answer := chunk.answer(returned)) is not None:
            self._take_answer(answer)
        else:
            self._fail(await self._claim_error(held))

    def _take_answer(self, answer: Message) -> None:
        self._session.console.expect_echoes(answer["prints"], answer["messages"])
        self._result["prints"] += [without_our_tag(str(line)) for line in answer["prints"]]
        self._result["customMessages"] += answer["messages"]
        if "error" in answer:
            self._fail_as_caught(answer)
        elif values := answer["values"]:
            self._result = {"returnValue": values[0], **self._result}
            if len(values) > 1:
                self._result["returnValues"] = values

    async def _claim_error(self, held: list[Message]) -> Message:
        """Why the chunk gave no answer. The error may arrive after the game's empty return."""
        with anyio.CancelScope(deadline=min(self._deadline, anyio.current_time() + LOST_AFTER_SECONDS)):
            while not any(map(is_syntax_error, filter(self._may_be_ours, held))):
                await anyio.sleep(0.01)
        suspects = [message for message in held if self._may_be_ours(message)]
        if not suspects:
            raise no_answer()
        error = max(suspects, key=is_syntax_error)
        held.remove(error)
        return error

    def _may_be_ours(self, message: Message) -> bool:
        return is_chunk_error(message) and wire.text_of(message, "guid") in (self._runs_in, "")

    def _fail_as_caught(self, caught: Message) -> None:
        place, here = locate(str(caught["error"])), locate(str(caught.get("here")))
        in_mod = place is not None and here is not None and place.chunk != here.chunk
        self._fail({"error": caught["error"], "guid": self._runs_in}, in_mod=in_mod)

    def _fail(self, message: Mapping[str, Any], *, in_mod: bool = False) -> None:
        text = wire.text_of(message, "error")
        error: Message = {"message": text, "guid": self._guid}
        if in_mod:
            error = self._session.scripts.describe_error(dict(message))
        elif (place := locate(text)) is not None:
            # An unclosed block is only noticed in our own lines, further down.
            line = min(place.line, self._last_line)
            error |= {"message": f"line {line}: {place.text}", "line": line}
        if prefix := message.get("errorMessagePrefix"):
            error["errorMessagePrefix"] = prefix
        self._result |= {"error": error, "finishedBy": "error"}

    async def _listen(self) -> None:
        self._restart_quiet()
        with anyio.CancelScope(deadline=self._deadline) as cap, self._quiet:
            await anyio.sleep_forever()
        if self._late_error is not None:
            self._fail_as_caught(self._late_error)
            self._late_error = None
        elif cap.cancelled_caught:
            self._result |= {"finishedBy": "maxWait", "timedOut": True}
        elif self._listen_seconds > _SHORT_LISTEN_SECONDS:
            self._result["finishedBy"] = "quietAfterReturn"

    def _on_signal(self, signal: Message) -> None:
        """One of the chunk's callbacks has printed, sent or failed. This can overtake the chunk's return."""
        if "error" in signal:
            self._late_error = signal
            self._quiet.cancel()
        else:
            self._restart_quiet()

    def _publish_unclaimed_error(self) -> None:
        if self._late_error is not None:
            self._session.console.emit(self._late_error | {"messageID": FromGame.ERROR})

    def _restart_quiet(self) -> None:
        self._quiet.deadline = anyio.current_time() + self._listen_seconds

    def _take_late_output(self, message: Message) -> bool:
        prints, messages = self._result["prints"], self._result["customMessages"]
        if message["messageID"] == FromGame.PRINT and len(prints) < _MAX_LATE_OUTPUT:
            prints.append(without_our_tag(wire.text_of(message, "message")))
        elif message["messageID"] == FromGame.CUSTOM and len(messages) < _MAX_LATE_OUTPUT:
            messages.append(message.get("customMessage"))
        else:
            return False
        return True
