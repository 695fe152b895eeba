"""Changes, and the calls that would make a real game panic."""

import pytest

from tests.brp.proxy import proxy_to


async def value(client, entity, component, path=""):
    found = await client.ok("brp_get", entity=entity, components=[component], path=path)
    return found["value"] if path else found["components"].get(component)


@pytest.mark.parametrize("game", [15, 16, 17, 18, 19], indirect=True)
async def test_every_version_is_changed(serve, game):
    async with serve(game.settings, allow=["brp.write"]) as client:
        done = await client.ok("brp_set", entity="Crab", component="Transform", path="translation.y", value=0.1)
        assert (done["previous"], await value(client, "Crab", "Transform", "translation")) == (0, [-4, 0.1, 0])
        await client.ok("brp_spawn", name="Flag", parent="Raft", components={"Transform": {"translation": [0, 2, 0]}})
        await client.ok("brp_reparent", entities=["Crab"], parent="Flag")
        assert [row["name"] for row in (await client.ok("brp_tree", entity="Crab"))["ancestors"]] == ["Flag", "Raft"]
        await client.ok("brp_reparent", entity="Crab", parent="")
        assert (await client.ok("brp_remove", entity="Crab", components=["Team"]))["previous"] == {"Team": 2}
        assert (await client.ok("brp_despawn", entity="Raft"))["despawned"] == 3
        left = [row["name"] for row in (await client.ok("brp_query", name="*"))["entities"] if row["name"]]
        assert sorted(left) == ["Beach coin", "Crab", "Player"]
        for wrong in ("high", [1, 2], {"x": "a"}, None):
            refusal = await client.fails(
                "brp_set", entity="Crab", component="Transform", path="translation", value=wrong
            )
            assert refusal["executed"] is False
        assert (await client.ok("games_status", gameId="brp"))["status"] == "connected"


async def test_values_are_taken_as_models_send_them(client):
    for path, given, wanted in [
        ("translation", {"x": 1, "y": 2, "z": 3}, [1, 2, 3]),
        ("translation", {"y": 7}, [1, 7, 3]),
        (".translation", "4, 5, 6", [4, 5, 6]),
        ("translation", "[7, 8, 9]", [7, 8, 9]),
        ("scale", 2, [2, 2, 2]),
        ("translation[0]", "1.5", 1.5),
    ]:
        await client.ok("brp_set", entity="Crab", component="transform", path=path, value=given)
        assert await value(client, "Crab", "Transform", path) == wanted
    await client.ok("brp_set", entity="Crab", component="Health", value='{"current": 3}')
    assert await value(client, "Crab", "Health") == {"current": 3, "max": 10}
    await client.ok("brp_set", entity="Crab", component="Mood", path="target", value="Raft")
    assert (
        await value(client, "Crab", "Mood", "Chasing.target") == (await client.ok("brp_get", entity="Raft"))["entity"]
    )
    await client.ok("brp_set", entity="Crab", component="Mood", value="asleep")
    await client.ok("brp_set", entity="Crab", component="Name", value="42")
    assert await value(client, "42", "Mood") == "Asleep"


async def test_a_wrong_value_names_the_field_and_shows_a_valid_one(client):
    for components, field, valid in [
        ({"Health": {"current": -1, "max": 5}}, "Health.current must be a whole number from 0", "u32: 1"),
        ({"Health": {"current": 1}}, "Health lacks max", '{"current": 1, "max": 1}'),
        ({"Health": {"curent": 1, "max": 1}}, "Did you mean 'current'", '"max": 1'),
        ({"Transform": {"rotation": [0, 90, 0]}}, "Transform.rotation must be a list of 4", "[0.0, 0.0, 0.0, 1.0]"),
        ({"Mood": "Angry"}, "Asleep, Chasing", '"Asleep"'),
        ({"Mood": {"Chasing": {}}}, "Mood.Chasing lacks target", "NAME OR ID"),
        ({"Bag": {"items": ["a", 3]}}, "Bag.items[1] must be text", '"text"'),
    ]:
        refusal = await client.fails("brp_insert", entity="Raft", components=components)
        assert field in refusal["message"]
        assert valid in refusal["message"]
        assert refusal["executed"] is False
    assert "Heal lacks amount" in (await client.fails("brp_send", event="Heal"))["message"]
    assert not {"Health", "Mood", "Bag"} & (await client.ok("brp_get", entity="Raft"))["components"].keys()


@pytest.mark.parametrize("game", [17, 18, 19], indirect=True)
async def test_what_would_make_the_game_panic_is_never_sent(serve, game):
    with proxy_to(game) as proxy:
        async with serve(proxy.settings) as client:
            gone = (await client.ok("brp_despawn", entity="Beach coin"))["entity"]
            for tool, arguments in [
                ("brp_set", {"entity": gone, "component": "Transform", "path": "scale.x", "value": 2}),
                ("brp_set", {"entity": "Raft coin", "component": "ChildOf", "value": "Crab"}),
                ("brp_set", {"entity": "Crab", "component": "Mood", "path": "target", "value": gone}),
                ("brp_reparent", {"entities": [gone], "parent": "Raft"}),
                ("brp_reparent", {"entities": ["Raft"], "parent": "Raft coin"}),
            ]:
                assert (await client.fails(tool, arguments))["executed"] is False
            assert "inserted anew" in (await client.ok("brp_set", entity="Crab", component="Team", value=7))["note"]
            assert await value(client, "Crab", "Team") == 7
    assert not {"world.mutate_components", "world.reparent_entities"} & set(proxy.methods)
    assert game.process.poll() is None


async def test_the_projects_source_shows_what_may_be_changed_in_place(serve, game, project):
    async with serve(project | game.settings) as client:
        assert "note" not in await client.ok("brp_set", entity="Crab", component="Health", path="current", value=4)
        assert "note" in await client.ok("brp_set", entity="Crab", component="Team", value=7)
        await client.ok("brp_set", entity="Player", component="Bag", path="items[1]", value="oar")
        assert await value(client, "Player", "Bag", "items") == ["map", "oar"]
        # A change in place would leave the second item there.
        await client.ok("brp_set", entity="Player", component="Bag", path="items", value=["key"])
        assert await value(client, "Player", "Bag", "items") == ["key"]


async def test_what_is_destroyed_can_be_put_back(client):
    before = await client.ok("brp_get", entity="Crab")
    gone = await client.ok("brp_despawn", entity="Crab")
    await client.ok("brp_spawn", name=gone["name"], components=gone["previous"])
    after = (await client.ok("brp_get", entity="Crab"))["components"]
    assert all(after[name] == before["components"][name] for name in ("Health", "Mood", "Team", "Transform"))
    assert gone["notKept"] == ["ObservedBy"]
    replaced = await client.ok("brp_insert", entity="Crab", components={"Health": {"current": 1, "max": 2}})
    assert replaced["previous"] == {"Health": {"current": 10, "max": 10}}


async def test_resources_and_events(client):
    assert (await client.ok("brp_set", resource="Score", path="points", value=9))["previous"] == 0
    assert (await client.ok("brp_insert", resource="Score", value={"points": 2}))["previous"] == {"points": 9}
    await client.ok("brp_send", event="Heal", value={"amount": 5})
    assert await value(client, "Player", "Health", "current") == 85
    assert (await client.fails("brp_get", resource="ClearColor"))["code"] == "resource_absent"
    await client.ok("brp_insert", resource="ClearColor", value="#ff0000")
    red = {"Srgba": {"red": 1, "green": 0, "blue": 0, "alpha": 1}}
    assert (await client.ok("brp_remove", resource="ClearColor"))["previous"] == red


@pytest.mark.parametrize("game", [19], indirect=True)
async def test_a_message(client):
    assert await client.ok("brp_send", event="Hurt", value={"amount": 5}) == {"sent": "Hurt", "as": "message"}
    assert "Hurt lacks amount" in (await client.fails("brp_send", event="Hurt"))["message"]
    refusal = await client.fails("brp_send", event="Score", value={"points": 1})
    assert refusal["executed"] is False
    assert "not reflectable" in refusal["message"]
    assert await value(client, "Player", "Health", "current") == 75


async def test_before_messages_can_be_sent_the_refusal_names_the_version(client):
    assert "Bevy 0.19" in (await client.fails("brp_send", event="Score", value={"points": 1}))["message"]


async def test_a_write_whose_answer_is_lost_is_not_sent_again(serve, game):
    with proxy_to(game) as proxy:
        async with serve(proxy.settings) as client:
            proxy.unanswered = "world.trigger_event"
            assert (await client.fails("brp_send", event="Heal", value={"amount": 5}))["executed"] == "unknown"
            assert await value(client, "Player", "Health", "current") == 85


async def test_changes_and_the_games_own_methods_need_their_grants(serve, game):
    async with serve(game.settings, allow=()) as client:
        assert (await client.fails("brp_coin_run_scatter", count=1))["capability"] == "brp.unsafe"
        assert (await client.fails("brp_despawn", entity="Crab"))["capability"] == "brp.write"
        assert (await client.fails("games_start", gameId="brp"))["capability"] == "brp.build"


@pytest.mark.parametrize("game", [15], indirect=True)
async def test_bevy_0_15_has_its_methods_called_by_name(client, game):
    assert (await client.ok("brp_call", method="coin_run/scatter", params='{"count": 2}'))["result"] == {"scattered": 2}
    assert (await client.fails("brp_call", method="bevy/insert"))["code"] == "invalid_argument"
    refusal = await client.fails("brp_set", entity="Crab", component="Health", path="current", value=3)
    assert "Deserialize" in refusal["message"]


@pytest.mark.parametrize("game", [16], indirect=True)
async def test_bevy_0_16_changes_the_games_own_types_only_in_place(serve, game, project):
    change = {"entity": "Crab", "component": "Health", "path": "current", "value": 3}
    async with serve(game.settings) as client:
        assert "set brp.project" in (await client.fails("brp_set", change))["message"]
        assert (await client.fails("brp_spawn", components={"Player": {}}))["executed"] is False
    async with serve(project | game.settings) as client:
        await client.ok("brp_set", change)
        assert await value(client, "Crab", "Health", "current") == 3
        await client.ok("brp_insert", resource="Score", value={"points": 2})
