"""Playing and looking, with tts.write and without tts.unsafe."""

import io
import json

import anyio.to_thread
import pytest
from PIL import Image

from tests.support import run_cli, shared_data
from tests.tts.stand_in import piece, small_save
from tests.tts.test_saves import REAL

SCRIPT = """function clicked(player, value, id) print(player.color .. " " .. value .. " " .. tostring(id)) end
function onObjectRandomize(object, color) rolled_by = color end
function broken()
  return nil + 1
end"""
UI = """<Defaults><Button class="go" onClick="clicked(classy)"/></Defaults>
<Button id="start" onClick="clicked">Start</Button><Button class="go" text="By class"/>
<Panel active="false"><Button id="hidden" onClick="clicked"/></Panel>
<Button id="reds" visibility="Red" onClick="clicked"/><Button id="typo" onClick="clikced"/>
<Button id="bug" onClick="broken"/><Image id="remote" onClick='d1ce01/remote(") hacked = true --)'/>"""
DIE = """function onLoad()
  self.createButton({label = "[b]Add[/b]", click_function = "add", function_owner = self, position = Vector(1, 0, 0)})
  self.createButton({label = "Total", click_function = "add", function_owner = self, width = 0})
end
function add(object, color, alt) print(object.getName() .. " " .. color .. " " .. tostring(alt)) end
function remote(player, value) print(value) end"""


@pytest.fixture
async def player(serve, game):
    save = small_save() | {"LuaScript": SCRIPT, "XmlUI": UI}
    save["ObjectStates"][1] |= {"LuaScript": DIE, "XmlUI": '<Button onClick="Global/clicked">Roll</Button>'}
    game.load(save)
    async with serve(allow=["tts.write"]) as client:
        yield client


async def play(client, action, **arguments):
    return await client.ok("tts_play", action=action, **arguments)


async def picture(client, **arguments):
    reply = await client.call("tts_view_table", arguments)
    (image,) = reply.media
    shown, pixels = reply.value, Image.open(io.BytesIO(image.data)).convert("RGB")
    scale = (pixels.width - 56) / (shown["x"][1] - shown["x"][0])
    return shown, lambda x, z: pixels.getpixel((44 + (x - shown["x"][0]) * scale, 34 + (shown["z"][1] - z) * scale))


async def test_take_put_flip_roll_and_change_state(player, game):
    taken = await play(player, "take", guid="dec001", item="card 3", position=[1, 2, 3], flip=True)
    assert (taken["taken"]["guid"], taken["taken"]["position"]["z"], taken["faceDown"], taken["left"]) == (
        "ca0003",
        3,
        True,
        9,
    )
    assert not (await play(player, "flip", guid="ca0003"))["faceDown"]
    assert (await play(player, "put", guid="ca0003", into="ba9001"))["into"]["quantity"] == 3
    assert (await play(player, "take", guid="dec001", index=1))["taken"]["name"] == "Card 1"
    assert (await play(player, "roll", guid="d1ce01", color="red"))["value"] == game.table.find("d1ce01")._data["face"]
    assert game.run("return rolled_by") == "Red"
    changed = await play(player, "state", guid="ba9001", state=2)
    assert (changed["state"], changed["object"]["guid"]) == (2, "57a7e2")


async def test_seats_and_turns(player, game):
    assert await play(player, "turn") == {"turn": "White", "was": "Red"}
    assert await play(player, "seat", to="Black") == {"seat": "Black", "was": "White"}
    game.table.turns.enable = False
    assert (await player.fails("tts_play", action="turn"))["code"] == "turns_off"
    assert await play(player, "turn", to="Red") == {"turn": "Red", "switchedOn": True}


async def test_buttons_are_pressed_as_the_game_would(player, game):
    presses = [
        ({"guid": "d1ce01", "button": "add"}, "Die White false"),
        ({"guid": "d1ce01", "button": 0, "color": "Red", "alt": True}, "Die Red true"),
        ({"guid": "d1ce01", "button": "Roll"}, "White -1 nil"),
        ({"button": "start", "alt": True}, "White -2 start"),
        ({"button": "By class"}, "White classy nil"),
        ({"button": "reds", "color": "Red"}, "Red -1 reds"),
        ({"button": "remote"}, '") hacked = true --'),
    ]
    for arguments, printed in presses:
        assert (await play(player, "press", **arguments))["prints"] == [printed]
    await player.ok("tts_list_scripts")
    assert (await player.fails("tts_play", action="press", button="bug"))["error"]["source"] == "return nil + 1"
    game.run('UI.setAttribute("start", "interactable", false)')
    assert (await player.fails("tts_play", action="press", button="start"))["code"] == "not_pressable"


async def test_what_a_player_could_not_do_is_refused(player, game):
    game.table.find("20e001").setLock(True)
    refusals = [
        ("not_a_container", "take", {"guid": "d1ce01"}),
        ("item_not_found", "take", {"guid": "dec001", "item": "Joker"}),
        ("not_enough", "take", {"guid": "dec001", "index": 10}),
        ("not_accepted", "put", {"guid": "d1ce01", "into": "dec001"}),
        ("object_locked", "flip", {"guid": "20e001"}),
        ("not_a_die", "roll", {"guid": "dec001"}),
        ("state_not_found", "state", {"guid": "ba9001", "state": 3}),
        ("seat_taken", "seat", {"to": "Red"}),
        ("no_players", "seat", {"color": "Blue", "to": "Black"}),
        ("not_pressable", "press", {"button": "hidden"}),
        ("not_pressable", "press", {"button": "reds"}),
        ("not_pressable", "press", {"guid": "d1ce01", "button": "Total"}),
        ("handler_not_found", "press", {"button": "typo"}),
        ("button_not_found", "press", {"button": "onObjectRandomize"}),
        ("invalid_argument", "flip", {"guid": "d1ce01", "state": 1}),
        ("invalid_argument", "put", {"guid": "d1ce01"}),
    ]
    for code, action, arguments in refusals:
        assert (await player.fails("tts_play", action=action, **arguments))["code"] == code


async def test_a_playtest_is_saved_as_a_scenario_that_fails_when_the_mod_is_broken(serve, game, home):
    save = small_save() | {"LuaScript": SCRIPT, "XmlUI": UI}
    game.load(save)
    async with serve(allow=["tts.write"]) as client:
        card = (await play(client, "take", guid="dec001"))["taken"]["guid"]
        await play(client, "put", guid=card, into="ba9001")
        await play(client, "press", button="start")
        await client.ok("games_save_scenario", path="play.toml")
    flags = ["--only=tts", "--allow=tts.write", *(f"--set={key}={value}" for key, value in game.settings.items())]
    for script, code in ((SCRIPT, 0), (SCRIPT.replace("player.color", '"nobody"'), 1)):
        game.load(save | {"LuaScript": script})
        done = await anyio.to_thread.run_sync(run_cli, home, "run", home / "workspace/play.toml", *flags)
        assert done.returncode == code, done.stdout + done.stderr


async def test_the_live_ui_and_snap_points_are_shown(player, game):
    game.run('Global.setSnapPoints({{position = Vector(1, 2, 3), tags = {"Unit"}}})')
    game.run(
        "self.setSnapPoints({{position = Vector(1, 0, 0), rotation = Vector(0, 90, 0), rotation_snap = true}})",
        "d1ce01",
    )
    table = await player.ok("tts_inspect_object", guid=-1, ui=True, limit=3)
    assert (table["ui"], table["snapPoints"]) == (UI, [{"position": {"x": 1, "y": 2, "z": 3}, "tags": ["Unit"]}])
    assert (table["uiButtonsTotal"], table["uiButtons"][2]["state"]) == (7, "hidden")
    die = await player.ok("tts_inspect_object", guid="d1ce01")
    assert die["snapPoints"] == [{"position": {"x": 6, "y": 1, "z": 0}, "turnsTo": 90}]
    assert die["uiButtons"] == [{"tag": "Button", "text": "Roll", "calls": "Global/clicked"}]


async def test_the_picture_has_each_object_where_it_is_and_turned_as_it_is(player, game):
    plank = piece("91a001", "BlockSquare", "[ff0000]Plank[-] é", (-10, 1, 8), ColorDiffuse={"r": 1, "g": 0, "b": 0})
    plank["Transform"] |= {"scaleZ": 10, "rotY": 45}
    game.load(
        small_save() | {"ObjectStates": [*small_save()["ObjectStates"], plank, piece("fa4000", "Card", at=(900, 1, 0))]}
    )
    for source in ({}, {"path": str(game.save_path)}):
        shown, color_at = await picture(player, **source, width=800)
        assert (shown["drawn"], shown["outside"], shown["unlabelled"], "note" in shown) == (8, 1, 0, bool(source))
        assert (shown["labels"]["91a001"], shown["labels"]["dec001"]) == ("Plank é", "Draw pile (10)")
        assert (color_at(-7, 11), color_at(-7, 5)[0] < 100) == ((255, 35, 35), True)
    assert (await picture(player, guid="fa4000"))[0]["x"] == [888, 912]
    assert (await picture(player, center=[5, 0, 0], span=2))[0]["labels"].keys() <= {"d1ce01"}
    assert (await player.fails("tts_view_table", guid="none"))["code"] == "object_not_found"


async def test_real_and_odd_saves_are_drawn(player, tmp_path):
    odd = [{"Transform": {"posX": "NaN", "scaleX": 0, "scaleZ": 1e99}, "AttachedSnapPoints": [1], "ColorDiffuse": []}]
    for objects in ([], odd):
        (path := tmp_path / "odd.json").write_text(json.dumps({"ObjectStates": objects}))
        assert (await picture(player, path=str(path), width=640))[0]["drawn"] == len(objects)
    shown, _ = await picture(player, path=str(shared_data("tts-saves/solitaire.json")))
    assert shown["drawn"] == REAL["solitaire.json"][0]
