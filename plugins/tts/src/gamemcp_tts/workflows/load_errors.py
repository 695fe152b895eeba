"""The errors that new scripts raise as they start."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from gamemcp_tts.link import wire
from gamemcp_tts.link.bridge import is_chunk_error
from gamemcp_tts.link.wire import FromGame, Message
from gamemcp_tts.session import Session

_MOST_TAKEN = 1000
_MOST_LISTED = 50


@contextmanager
def collecting_errors(session: Session) -> Iterator[list[Message]]:
    """The list is filled at the end of the block, when the new scripts are known. If it fails they become events."""
    scripts = session.scripts
    before, repeating = scripts.latest, {text for text, count in scripts.errors.items() if count > 1}
    taken: list[Message] = []
    described: list[Message] = []

    def take(message: Message) -> bool:
        if message["messageID"] != FromGame.ERROR or is_chunk_error(message) or len(taken) >= _MOST_TAKEN:
            return False
        if scripts.latest is before and wire.text_of(message, "error") in repeating:
            # The old script, still failing on every frame.
            return False
        taken.append(message)
        return True

    try:
        with session.console.listening(take):
            yield described
    except BaseException:
        for message in taken:
            session.console.emit(message)
        raise
    counts = Counter((wire.text_of(message, "guid"), wire.text_of(message, "error")) for message in taken)
    for (guid, text), count in list(counts.items())[:_MOST_LISTED]:
        described.append(
            scripts.describe_error({"guid": guid, "error": text}) | ({"times": count} if count > 1 else {})
        )
