"""Pictures, keys and the mouse. The example game has no window, so these run on the stand-in."""

import io
from contextlib import asynccontextmanager

import anyio
import pytest
from PIL import Image

from tests.brp.rig import running_game
from tests.support import eventually


@pytest.fixture
def windowed(serve, tmp_path):
    @asynccontextmanager
    async def both(version, *flags):
        with running_game(tmp_path, "--window", *flags, version=version, program=None) as game:
            async with serve(game.settings) as client:
                yield client, game

    return both


def sent(game, message):
    """Those of a kind, which must each have come as a WindowEvent too."""
    alone = [value for name, value in game.inputs() if name == message]
    assert alone == [value[message] for name, value in game.inputs() if name == "WindowEvent" and message in value]
    return alone


@pytest.mark.parametrize("flags", [(19,), (18, "--extras")], ids=["plain", "extras"])
async def test_a_screenshot_has_the_windows_colours_and_replaces_no_file(windowed, flags, home):
    (mine := home / "workspace/mine.png").parent.mkdir(parents=True)
    mine.write_bytes(b"the user's")
    async with windowed(*flags) as (client, _):
        reply = await client.call("brp_screenshot", path="shot.png")
        assert (await client.fails("brp_screenshot", path="mine.png"))["code"] == "file_exists"
    assert Image.open(io.BytesIO(reply.media[0].data)).getpixel((0, 0)) == (255, 0, 0)
    assert (reply.value["windowSize"], (home / "workspace/shot.png").is_file()) == ([100, 50], True)


async def test_only_extras_can_crop_to_an_entity(windowed):
    async with windowed(19) as (client, _):
        assert "bevy_brp_extras" in (await client.fails("brp_screenshot", entity="Crab"))["message"]
    async with windowed(19, "--extras") as (client, game):
        await client.ok("brp_screenshot", entity="Crab", padding=4)
        crab = (await client.ok("brp_get", entity="Crab"))["entity"]
    assert game.inputs() == [["screenshot", {"entity": int(crab), "padding": 4}]]


async def test_a_component_with_an_asset_handle_is_named_as_unreadable_and_can_be_set(windowed):
    async with windowed(18) as (client, _):
        assert (await client.ok("brp_get", entity="Logo"))["unreadable"] == ["Sprite"]
        assert "Sprite cannot be written" in (await client.ok("brp_query", components="Sprite"))["note"]
        done = await client.ok("brp_set", entity="Logo", component="Sprite", path="flip_x", value=True)
        assert (done["value"], "previous" in done) == (True, False)
        assert (await client.ok("brp_despawn", entity="Logo"))["notKept"] == ["Sprite"]


async def test_keys_and_text(windowed):
    async with windowed(19) as (client, game):
        await client.ok("brp_input", keys="shift+w", text="é\n", seconds=0)
        assert "Did you mean 'Space'" in (await client.fails("brp_input", keys=["Spce"]))["message"]
    unknown = {"Unidentified": "Unidentified"}
    assert [(key["key_code"], key["state"], key["text"]) for key in sent(game, "KeyboardInput")] == [
        ("ShiftLeft", "Pressed", None),
        ("KeyW", "Pressed", "W"),
        ("KeyW", "Released", None),
        ("ShiftLeft", "Released", None),
        (unknown, "Pressed", "é"),
        (unknown, "Released", None),
        ("Enter", "Pressed", "\r"),
        ("Enter", "Released", None),
    ]


async def test_a_cancelled_call_lets_go_of_its_keys(windowed):
    async with windowed(19) as (client, game):
        async with anyio.create_task_group() as group:
            group.start_soon(client.call, "brp_input", {"keys": ["W"], "seconds": 30})
            await eventually(game.inputs)
            group.cancel_scope.cancel()
        await eventually(lambda: any(value.get("state") == "Released" for _, value in game.inputs()), 20)


async def test_the_mouse_works_in_logical_pixels(windowed):
    async with windowed(19) as (client, game):
        assert (await client.ok("brp_input", entity="Button", click=True, seconds=0))["cursor"] == [30, 20]
        assert "outside the window" in (await client.fails("brp_input", position="150, 10", click="left"))["message"]
        await client.ok("brp_input", drag_to={"x": 70, "y": 20}, click="right", scroll=[0, -1])
    assert [move["position"] for move in sent(game, "CursorMoved")][::8] == [[30, 20], [70, 20]]
    buttons = [f"{click['button']} {click['state']}" for click in sent(game, "MouseButtonInput")]
    assert buttons == ["Left Pressed", "Left Released", "Right Pressed", "Right Released"]
    assert sent(game, "MouseWheel")[0]["y"] == -1


async def test_before_0_19_input_goes_through_extras(windowed):
    async with windowed(18, "--extras") as (client, game):
        done = await client.ok("brp_input", keys=["a"], position=[5, 6], click="left", text="é", seconds=0.02)
        assert "too old" in (await client.fails("brp_input", gesture="double_tap"))["message"]
    assert done["notTyped"] == ["é"]
    assert [name for name, _ in game.inputs()] == ["send_keys", "move_mouse", "send_mouse_button", "type_text"]
    assert game.inputs()[0][1] == {"keys": ["KeyA"], "duration_ms": 20}


async def test_a_game_that_has_neither_is_told_what_to_add(client):
    for tool, arguments in [("brp_screenshot", {}), ("brp_input", {"keys": ["W"]})]:
        assert "cargo add bevy_brp_extras@0.19" in (await client.fails(tool, arguments))["message"]
