"""The addresses of a mod's pictures, models and sounds. Nothing here fetches one."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from gamemcp_tts.saves.reading import NESTINGS, Node
from gamemcp_tts.saves.save import Save

# Inside JSON that is itself text, such as a script's saved state, a slash may be escaped.
_IN_TEXT = re.compile(r"""(?:https?|file):\\?/\\?/(?:[^\s"'<>\[\]\\]|\\/)+""", re.IGNORECASE)
_HOST = re.compile(r"(?:\{\w+\})?((?:\w+://)?[^/\\]*/?)")
_HOLD_NO_ADDRESS = frozenset([*NESTINGS, "ObjectStates", "Transform", "ColorDiffuse", "AltLookAngle", "DeckIDs"])
_MOST_LISTED = 30

# For each object, the fields that hold each address.
Addresses = dict[Node, dict[str, list[str]]]
_known: WeakKeyDictionary[Save, Addresses] = WeakKeyDictionary()


def listing(save: Save, among: list[Node], query: str, offset: int, limit: int) -> dict[str, Any]:
    """The objects `among` those given that have an address with `query` in it."""
    if save not in _known:
        _known[save] = _collect(save)
    addresses, wanted = _known[save], query.casefold()
    matching = {address for address in set().union(*addresses.values()) if wanted in address.casefold()}
    found = [node for node in among if node in addresses and not matching.isdisjoint(addresses[node])]
    distinct = matching.intersection(set().union(*(addresses[node] for node in found)))
    hosts = Counter(host[1] for address in sorted(distinct) if (host := _HOST.match(address)))

    def entry(node: Node) -> dict[str, Any]:
        own = [{"url": url, "in": fields[:5]} for url, fields in addresses[node].items() if url in matching]
        return node.placed() | {"assets": own}

    return {
        "total": len(found),
        "addresses": len(distinct),
        "hosts": dict(hosts.most_common(_MOST_LISTED)),
        "objects": [entry(node) for node in found[offset : offset + limit]],
    }


def replace_prefixes(content: bytes, prefixes: Mapping[str, str]) -> tuple[bytes, dict[str, int]]:
    """In a save's JSON text, so also in scripts and in their saved state. Gives how often each was replaced."""
    counts = dict.fromkeys(prefixes, 0)
    longest_first = sorted(prefixes, key=len, reverse=True)

    def replace(found: re.Match[bytes]) -> bytes:
        counts[old := longest_first[(found.lastindex or 1) - 1]] += 1
        return prefixes[old].encode()

    if not prefixes:
        return content, counts
    # Ending each with an empty group, not putting it in one, leaves the search its fixed start to look for.
    pattern = "|".join(f"{_as_json_pattern(prefix)}()" for prefix in longest_first)
    return re.sub(pattern.encode(), replace, content), counts


def _as_json_pattern(prefix: str) -> str:
    def spellings(character: str) -> str:
        if character in "/\\":
            return r"\\{0,15}/" if character == "/" else r"\\{2,16}"
        escapable = character in "&'+=" or "\x7f" < character <= "\uffff"
        return rf"(?:{re.escape(character)}|(?i:\\+u{ord(character):04x}))" if escapable else re.escape(character)

    return "".join(map(spellings, prefix))


def _collect(save: Save) -> Addresses:
    in_texts: dict[str, list[str]] = {}

    def within(name: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, str):
            if name.upper().endswith("URL") and value.strip():
                yield name, value.strip()
            elif "/" in value:
                if value not in in_texts:
                    in_texts[value] = [url.replace("\\/", "/") for url in _IN_TEXT.findall(value)]
                yield from ((name, url) for url in in_texts[value])
        elif isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from within(f"{name}.{key}", item)

    addresses: Addresses = {}
    for node in [save.root, *save.nodes]:
        for key, value in node.data.items():
            if value and value is not True and key not in _HOLD_NO_ADDRESS:
                for field, url in within(key, value):
                    if field not in (fields := addresses.setdefault(node, {}).setdefault(url, [])):
                        fields.append(field)
    return addresses
