"""What can be pressed in an XML UI, from the tree that the game gives of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# In the order in which a click sets them off.
CLICK_EVENTS = ("onmousedown", "onmouseup", "onclick")


@dataclass(frozen=True)
class Element:
    """Attributes:
    attributes: With its defaults filled in. Their names are in lower case, since the game ignores case there.
    holders: The attributes of the elements around it.
    """

    tag: str
    text: str
    attributes: dict[str, str]
    holders: tuple[dict[str, str], ...]

    @property
    def id(self) -> str:
        return self.attributes.get("id", "")

    @property
    def handlers(self) -> list[str]:
        return [self.attributes[event] for event in CLICK_EVENTS if self.attributes.get(event)]

    def obstacle(self, color: str | None = None) -> str:
        """Why a player could not press it now, or "". Who is host, or in a team, is not judged."""
        if self.attributes.get("interactable", "").lower() == "false":
            return "not interactable"
        for attributes in (*self.holders, self.attributes):
            if attributes.get("active", "").lower() == "false":
                return "hidden"
            seen_by = {name.strip().lower() for name in attributes.get("visibility", "").split("|")} - {""}
            if color and seen_by and seen_by <= _COLORS and color.lower() not in seen_by:
                return f"visible only to {attributes['visibility']}"
        return ""

    def as_json(self) -> dict[str, str]:
        fields = {"id": self.id, "tag": self.tag, "text": self.text[:100], "calls": ", ".join(self.handlers)}
        fields |= {"visibility": self.attributes.get("visibility", ""), "state": self.obstacle()}
        return {name: value for name, value in fields.items() if value}


_COLORS = frozenset(
    ["white", "brown", "red", "orange", "yellow", "green", "teal", "blue", "purple", "pink", "grey", "black"]
)


def pressable(tree: Any) -> list[Element]:
    """Buttons, and whatever else has a handler for a click."""
    defaults: dict[tuple[str, str], dict[str, str]] = {}

    def walk(nodes: Any, holders: tuple[dict[str, str], ...]) -> Iterator[Element]:
        for node in _nodes(nodes):
            tag, own = str(node.get("tag", "")), attributes_of(node.get("attributes"))
            if tag.lower() == "defaults":
                for default in _nodes(node.get("children")):
                    given = attributes_of(default.get("attributes"))
                    defaults.setdefault((str(default.get("tag")).lower(), given.pop("class", "")), {}).update(given)
                continue
            attributes: dict[str, str] = {}
            for name in ["", *own.get("class", "").split()]:
                attributes |= defaults.get((tag.lower(), name), {})
            attributes |= own
            yield Element(tag, _text(node), attributes, holders)
            yield from walk(node.get("children"), (*holders, attributes))

    return [element for element in walk(tree, ()) if element.handlers or element.tag.lower() == "button"]


def attributes_of(given: Any) -> dict[str, str]:
    return {str(name).lower(): str(value) for name, value in given.items()} if isinstance(given, dict) else {}


def _nodes(given: Any) -> list[dict[str, Any]]:
    return [node for node in given if isinstance(node, dict)] if isinstance(given, list) else []


def _text(node: dict[str, Any]) -> str:
    own = attributes_of(node.get("attributes")).get("text") or str(node.get("value") or "")
    return " ".join(own.split()) or next(filter(None, map(_text, _nodes(node.get("children")))), "")
