"""A program written against a release keeps working."""

import pytest

from gamemcp import Tool
from tests.together import surface


async def test_nothing_released_is_broken(tmp_path):
    current = await surface.current(tmp_path)
    found = [text for part, items in current.items() for text in surface.breaks(surface.released(part), items)]
    assert not found, "\n".join(found)


def described(required=("size",), **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"it": surface._tool(Tool("it", "", print, arguments=schema))}


SIZE = {"type": "integer", "maximum": 10, "default": 1}
MODE = {"enum": ["a", "b"]}


@pytest.mark.parametrize(
    ("later", "is_break"),
    [
        ({}, True),
        (described(size=SIZE), True),
        (described(size=SIZE, mode={"enum": ["a"]}), True),
        (described(size=SIZE | {"maximum": 9}, mode=MODE), True),
        (described(size=SIZE | {"minimum": 0}, mode=MODE), True),
        (described(size=SIZE | {"default": 2}, mode=MODE), True),
        (described(["size", "mode"], size=SIZE, mode=MODE), True),
        (described([], size=SIZE | {"maximum": 11}, mode={"enum": ["a", "b", "c"]}, new=SIZE), False),
    ],
)
def test_the_check_tells_a_break_from_an_addition(later, is_break):
    assert bool(list(surface.breaks(described(size=SIZE, mode=MODE), later))) == is_break
