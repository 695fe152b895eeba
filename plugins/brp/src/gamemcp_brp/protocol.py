"""What each Bevy version calls the protocol's methods, and how the game refuses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gamemcp import NextAction, ToolError

DISCOVER = "rpc.discover"
EXTRAS = "brp_extras/"

# Each method by its name since 0.17, with the version that brought it and its name before 0.17.
_METHODS = {
    "world.get_components": (15, "bevy/get"),
    "world.query": (15, "bevy/query"),
    "world.spawn_entity": (15, "bevy/spawn"),
    "world.despawn_entity": (15, "bevy/destroy"),
    "world.insert_components": (15, "bevy/insert"),
    "world.remove_components": (15, "bevy/remove"),
    "world.reparent_entities": (15, "bevy/reparent"),
    "world.list_components": (15, "bevy/list"),
    "world.get_components+watch": (15, "bevy/get+watch"),
    "world.list_components+watch": (15, "bevy/list+watch"),
    "world.mutate_components": (16, "bevy/mutate_component"),
    "world.get_resources": (16, "bevy/get_resource"),
    "world.insert_resources": (16, "bevy/insert_resource"),
    "world.remove_resources": (16, "bevy/remove_resource"),
    "world.mutate_resources": (16, "bevy/mutate_resource"),
    "world.list_resources": (16, "bevy/list_resources"),
    "registry.schema": (16, "bevy/registry/schema"),
    DISCOVER: (16, DISCOVER),
    "world.trigger_event": (18, "world.trigger_event"),
    "world.write_message": (19, "world.write_message"),
    "world.observe+watch": (19, "world.observe+watch"),
}
BUILT_IN = frozenset(_METHODS) | {old for _, old in _METHODS.values()}
_READS = re.compile(r"(world\.|bevy/)(get|list|query)|(bevy/)?registry|rpc\.discover|schedule\.")
# The newest release of bevy_brp_extras for each Bevy version.
_EXTRAS_VERSIONS = {16: "0.2", 17: "0.17", 18: "0.19", 19: "0.22"}

METHOD_NOT_FOUND = -32601
ENTITY_NOT_FOUND = -23401
COMPONENT_NOT_PRESENT = -23403


class Refusal(ToolError):
    """The game's own error. `number` is its JSON-RPC code."""

    def __init__(self, error: Mapping[str, Any]) -> None:
        self.number = error.get("code")
        self.reason = str(error.get("message"))[:1000].rstrip(".")
        if self.number == ENTITY_NOT_FOUND:
            message = "There is no such entity: it may have been despawned, and ids differ from run to run."
            look = NextAction("brp_query", "List the entities.")
            super().__init__("entity_not_found", message, cause="state", next_actions=[look], executed=False)
        else:
            details = {"data": error["data"]} if error.get("data") is not None else {}
            super().__init__("game_refused", f"The game refused: {self.reason}.", details=details)


def result_of(answer: Mapping[str, Any]) -> Any:
    if "error" in answer:
        raise Refusal(answer["error"])
    return answer["result"]


def only_reads(method: str) -> bool:
    return _READS.match(method) is not None


@dataclass(frozen=True)
class Dialect:
    """The version and methods of one running game."""

    version: str
    methods: frozenset[str]

    @classmethod
    def from_discovery(cls, answer: Mapping[str, Any]) -> "Dialect":
        """Raises KeyError or TypeError unless the answer to `rpc.discover` is one that Bevy could give."""
        if "error" in answer:
            return cls("0.15", frozenset(old for since, old in _METHODS.values() if since == 15))
        document = answer["result"]
        return cls(str(document["info"]["version"]), frozenset(str(method["name"]) for method in document["methods"]))

    @property
    def minor(self) -> int:
        """18 for Bevy 0.18. A version that does not look like that is newer than any we know."""
        found = re.match(r"0\.(\d+)", self.version)
        return int(found[1]) if found else 99

    def has(self, method: str) -> bool:
        return self._served(method) in self.methods

    def name(self, method: str) -> str:
        """What this game calls a method. Raises, saying what to add, if it lacks it."""
        if self.has(method) or method not in _METHODS:
            return self._served(method)
        message = f"That needs Bevy 0.{_METHODS[method][0]} or later ({method}), and the game uses {self.version}."
        raise ToolError("not_supported", message, cause="game", executed=False)

    def lacks_extras(self, what: str) -> ToolError:
        """The error for something that bevy_brp_extras would make possible."""
        if self.minor < min(_EXTRAS_VERSIONS):
            advice = "Move the game to Bevy 0.19, which needs nothing more."
        else:
            release = f"@{_EXTRAS_VERSIONS[self.minor]}" if self.minor in _EXTRAS_VERSIONS else ""
            advice = (
                f"Run 'cargo add bevy_brp_extras{release}', add .add_plugins(bevy_brp_extras::BrpExtrasPlugin::"
                "default()) after the two remote plugins, and start the game again."
            )
            if any(method.startswith(EXTRAS) for method in self.methods):
                advice = "Its release of bevy_brp_extras is too old for that."
            if self.minor < 19:
                advice += " Bevy 0.19 needs no extra crate."
        message = f"{what} is not possible with this game, which uses Bevy {self.version}. {advice}"
        return ToolError("not_supported", message, cause="game", executed=False)

    def _served(self, method: str) -> str:
        return _METHODS[method][1] if method in _METHODS and self.minor < 17 else method
