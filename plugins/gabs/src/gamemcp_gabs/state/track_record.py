"""What each profile's config has achieved, so that one bad run does not get a working config edited."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from gamemcp import ToolError, files
from gamemcp_gabs.state.records import Claim, Context, Failure, History, Tally, timestamp
from gamemcp_gabs.state.store import Store

_MOST_INPUT_SETS = 64


class TrackRecord:
    """The `count_*` methods need the store's lock."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, context: Context) -> Tally:
        return _current(self._stored(context), context)

    def summary(self, context: Context) -> str:
        tally = self.of(context)
        if tally.last_success_at is None:
            line = "started 0×: this config has not been seen to work"
        else:
            line = f"started {tally.workload_starts}×, bridge connected {tally.bridge_connects}×"
            line += f", last at {timestamp(tally.last_success_at)}"
        if tally.consecutive_failures and tally.last_failure:
            line += f"; failed {tally.consecutive_failures}× in a row, last with {tally.last_failure.code}"
        return line

    def edit_notice(self, context: Context) -> str | None:
        """A warning, if a config that worked was edited after a failure that was not its fault."""
        old = self._stored(context)
        if old is None or old.digest == context.digest or not (old.workload_starts and old.consecutive_failures):
            return None
        if old.last_failure is None or old.last_failure.cause_class == "config":
            return None
        command = self._store.folders.command(f"doctor {self._store.game_id} --show-last-good")
        return (
            f"This config was edited after it had started {old.workload_starts}×. Its last failure, "
            f"{old.last_failure.code}, was of class {old.last_failure.cause_class}, which an edit does not mend. "
            f"To see what worked: {command}"
        )

    def describe(self, context: Context) -> dict[str, Any]:
        tally = self.of(context)
        fields = tally.model_dump(by_alias=True, exclude={"digest", "last_good"}, exclude_none=True)
        if tally.last_success_at is not None:
            fields["lastSuccessAt"] = timestamp(tally.last_success_at)
        if tally.last_failure is not None:
            fields["lastFailure"]["at"] = timestamp(tally.last_failure.at)
        if notice := self.edit_notice(context):
            fields["editNotice"] = notice
        return {
            "profile": context.profile,
            "summary": self.summary(context),
            "proven": tally.workload_starts > 0,
        } | fields

    def count_start(self, claim: Claim) -> None:
        with self._editing(claim.context) as tally:
            tally.workload_starts += 1
            tally.consecutive_failures = 0
            tally.last_success_at = time.time()
            tally.last_good = claim.context.settings if claim.context else None
            names = ",".join(claim.inputs)
            if names and (names in tally.starts_by_inputs or len(tally.starts_by_inputs) < _MOST_INPUT_SETS):
                tally.starts_by_inputs[names] = tally.starts_by_inputs.get(names, 0) + 1

    def count_connection(self, claim: Claim) -> None:
        with self._editing(claim.context) as tally:
            tally.bridge_connects += 1
            tally.deliveries_verified += (claim.delivery or {}).get("overall") == "verified"

    def count_clean_stop(self, claim: Claim) -> None:
        with self._editing(claim.context) as tally:
            tally.clean_stops += 1

    def count_failure(self, context: Context, error: ToolError) -> None:
        with self._editing(context) as tally:
            tally.consecutive_failures += 1
            tally.last_failure = Failure(code=error.code, cause_class=error.cause)

    def _stored(self, context: Context) -> Tally | None:
        return (self._store.read(History) or History()).profiles.get(context.profile or "")

    @contextlib.contextmanager
    def _editing(self, context: Context | None) -> Iterator[Tally]:
        if context is None:
            # A game that we did not launch says nothing about the config.
            yield Tally(digest="")
            return
        stored = self._store.read(History)
        history = stored or History()
        key = context.profile or ""
        tally = history.profiles[key] = _current(history.profiles.get(key), context)
        yield tally
        # A game that did start is not to be reported as failed because the count could not be kept.
        with contextlib.suppress(OSError):
            if stored is None and self._store.paths[History].exists():
                files.back_up(self._store.paths[History])
            self._store.write(history)


def _current(stored: Tally | None, context: Context) -> Tally:
    if stored is not None and stored.digest == context.digest:
        return stored
    return Tally(digest=context.digest, last_good=stored.last_good if stored else None)
