import pytest

from tests.tts.stand_in import piece

AWKWARD = '"]]--\\\n\r\0001 end) hacked = true --[[ %s é世😀'


def guids(result):
    return [item["guid"] for item in result["objects"]]


@pytest.fixture
async def reader(serve):
    async with serve(allow=[], read_only=True) as client:
        yield client


async def test_objects_are_listed_filtered_and_paged(reader):
    listed = await reader.ok("tts_list_objects", limit=1)
    pawn = {"guid": "b10c01", "name": "Pawn Épée", "type": "Block", "tags": ["Unit"]}
    assert listed == {"total": 7, "objects": [pawn | {"position": {"x": 10, "y": 1.5, "z": 10}}]}
    assert guids(await reader.ok("tts_list_objects", offset=1, limit=2)) == ["d1ce01", "dec001"]
    assert guids(await reader.ok("tts_list_objects", type="deck")) == ["dec001"]
    assert guids(await reader.ok("tts_list_objects", type="Die_6")) == ["d1ce01"]
    assert guids(await reader.ok("tts_list_objects", tag="unit")) == ["b10c01"]
    assert guids(await reader.ok("tts_list_objects", scripted=True)) == ["d1ce01"]
    assert (await reader.ok("tts_list_objects", scripted=False))["total"] == 6


async def test_finding_takes_plain_text_and_looks_into_containers(reader):
    assert guids(await reader.ok("tts_find_objects", query="éPÉE")) == ["b10c01"]
    assert guids(await reader.ok("tts_find_objects", query="moves one")) == ["b10c01"]
    assert guids(await reader.ok("tts_find_objects", query=".*")) == []
    coins = (await reader.ok("tts_find_objects", query="gold"))["objects"]
    assert [(coin["inside"]["name"], coin["index"]) for coin in coins] == [("Bank", 0), ("Bank", 1)]


async def test_inspecting(reader, game):
    game.run('self.createButton({label = "Roll", click_function = "roll"})', "d1ce01")
    die = await reader.ok("tts_inspect_object", guid="d1ce01", data=True)
    assert (die["kind"], die["value"], die["data"]["LuaScript"]) == ("Die_6", 6, "sides = 6")
    assert die["buttons"] == [{"index": 0, "label": "Roll", "clickFunction": "roll", "functionOwner": "-1"}]
    bag = await reader.ok("tts_inspect_object", guid="ba9001", limit=1)
    assert (bag["contentsTotal"], len(bag["contents"]), bag["otherStates"][0]["id"]) == (2, 1, 2)
    assert (await reader.ok("tts_inspect_object", guid="20e001"))["contents"][0]["guid"] == "b10c01"
    assert (await reader.ok("tts_inspect_object", guid="b10c01"))["zones"][0]["name"] == "Goal"
    missing = await reader.fails("tts_inspect_object", guid=AWKWARD)
    assert (missing["code"], missing["executed"]) == ("object_not_found", False)
    assert AWKWARD.partition("\0")[0] in missing["message"]


async def test_an_object_that_cannot_be_read_is_counted_and_the_rest_are_listed(reader, game):
    game.table.find("dec001")._destroyed = True
    listed = await reader.ok("tts_list_objects")
    assert (len(listed["objects"]), listed["unreadable"]["count"]) == (6, 1)


async def test_players_and_zones(reader):
    listed = await reader.ok("tts_list_players")
    assert [(player["color"], player["name"]) for player in listed["players"]] == [("White", "Zoë"), ("Red", "世界")]
    assert (listed["seats"], listed["turn"]) == (["White", "Red"], "Red")
    assert [player["seated"] for player in (await reader.ok("tts_list_players", color="Blue"))["players"]] == [False]
    zones = (await reader.ok("tts_list_zones"))["zones"]
    assert [(zone["occupants"], zone.get("color")) for zone in zones] == [
        (["b10c01"], None),
        ([], "White"),
        ([], "Red"),
    ]
    assert (await reader.ok("tts_list_zones", type="Hand"))["total"] == 2


async def test_spawn_move_and_destroy(serve, game):
    async with serve(allow=["tts.write"]) as client:
        spawned = await client.ok(
            "tts_spawn_object", type="Die_6", name=AWKWARD, description=AWKWARD, locked=True, scale=2
        )
        die = game.table.find(spawned["guid"])
        assert len(spawned["guid"]) == 6
        assert (die.getName(), die.getDescription(), die.getLock(), die.getScale().x) == (AWKWARD, AWKWARD, True, 2)
        assert game.run("return hacked") is None
        moved = await client.ok(
            "tts_move_object", guid=die.guid, position=[-1, 2, 3], rotation={"x": 0, "y": 0, "z": 180}
        )
        assert (moved["before"]["position"]["y"], die.getPosition().x, die.is_face_down) == (3, -1, True)
        await client.ok("tts_destroy_object", guid=die.guid)
        assert game.table.find(die.guid) is None
        assert (await client.fails("tts_spawn_object", type="Unicorn"))["code"] == "unknown_object_type"


async def test_spawning_code_needs_unsafe_wherever_it_is(serve, game):
    plain = piece("aaaaaa", "Bag", "Sac à dos", LuaScript="")
    holding_code = [
        plain | {"LuaScript": "x = 1"},
        plain | {"luascript": "x = 1"},
        plain | {"ContainedObjects": [plain | {"States": {"2": plain | {"XmlUI": "<Text/>"}}}]},
        plain | {"ChildObjects": [plain | {"LuaScript": "x = 1"}]},
    ]
    async with serve(allow=["tts.write"]) as client:
        for data in holding_code:
            assert (await client.fails("tts_spawn_object", data=data))["capability"] == "tts.unsafe"
        assert game.received == []
        spawned = await client.ok("tts_spawn_object", data=plain)
        assert game.table.find(spawned["guid"]).getName() == "Sac à dos"
    async with serve() as client:
        assert game.run("return x", (await client.ok("tts_spawn_object", data=holding_code[0]))["guid"]) == 1


async def test_deal_and_shuffle(client, game):
    assert (await client.ok("tts_deal", guid="dec001", count=2))["left"] == 6
    await client.ok("tts_deal", guid="dec001", color="Red")
    assert [len(player["hands"][0]) for player in (await client.ok("tts_list_players"))["players"]] == [2, 3]
    before = game.table.find("dec001").getObjects()
    assert (await client.fails("tts_deal", guid="dec001", count=3))["code"] == "not_enough"
    assert (await client.fails("tts_deal", guid="dec001", color="Blue"))["code"] == "no_hand"
    assert (await client.fails("tts_shuffle", guid="b10c01"))["code"] == "not_a_container"
    assert game.table.find("dec001").getObjects() == before
    assert (await client.ok("tts_shuffle", guid="dec001"))["shuffled"]["quantity"] == 5
    assert game.table.find("dec001").getObjects() != before


async def test_changes_need_their_grants(serve, game):
    calls = {
        "tts_spawn_object": {"type": "Bag"},
        "tts_move_object": {"guid": "dec001", "position": [0, 0, 0]},
        "tts_push_scripts": {"reload": True},
        "tts_play": {"action": "turn"},
    } | {name: {"guid": "dec001"} for name in ("tts_destroy_object", "tts_deal", "tts_shuffle")}
    async with serve(allow=["tts.unsafe"]) as client:
        for name, arguments in calls.items():
            assert (await client.fails(name, arguments))["capability"] == "tts.write"
    async with serve(allow=["tts.write"]) as client:
        assert (await client.fails("tts_push_scripts", reload=True))["capability"] == "tts.unsafe"
    assert game.received == []
