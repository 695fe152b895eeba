"""Queries, entities, the hierarchy and types, with no grant."""

import anyio
import pytest

from gamemcp.testing import check_tools
from tests.support import eventually

VERSIONS = [15, 16, 17, 18, 19]


async def names(client, **arguments):
    return [row.get("name") for row in (await client.ok("brp_query", arguments))["entities"]]


async def test_the_tools_fit_every_client(home):
    await check_tools(home, "brp")


@pytest.mark.parametrize("game", VERSIONS, indirect=True)
async def test_every_version_is_told_apart_and_read(serve, game):
    async with serve(game.settings, allow=()) as client:
        assert (await client.ok("games_connect", gameId="brp"))["bevy"].startswith(f"0.{game.version}")
        found = await client.ok("brp_query", components=["Health"], without=["Player"])
        (crab,) = found["entities"]
        assert (crab["name"], crab["components"]) == ("Crab", {"Health": {"current": 10, "max": 10}})
        assert (await client.ok("brp_get", entity=crab["entity"]))["name"] == "Crab"
        player = await client.ok("brp_get", entity="player")
        assert player["components"]["Transform"]["translation"] == [0, 0, -5]
        raft = await client.ok("brp_tree", entity="Raft")
        assert [(row["depth"], row["name"]) for row in raft["entities"]] == [(0, "Raft"), (1, "Raft coin")]
        children = (await client.ok("brp_get", entity="Raft"))["components"]["Children"]
        assert children == [raft["entities"][1]["entity"]]
        place = await client.ok("brp_get", entity="Raft coin", components="GlobalTransform", path="translation")
        assert place["value"] == [10, 1, 0]
        assert (await client.ok("brp_types", name="Coin"))["example"] == {"value": 1}
        if game.version == 15:
            assert "0.16" in (await client.fails("brp_get", resource="Score"))["message"]
        else:
            assert (await client.ok("brp_get", resource="Score"))["value"] == {"points": 0}


async def test_queries_filter_by_name_and_value(client):
    assert await names(client, name="coin") == ["Beach coin", "Raft coin"]
    assert await names(client, name="R*t") == ["Raft"]
    for where, wanted in {
        "Health.current < 50": ["Crab"],
        "Health.current>=`10` && Transform.translation.z < -1": ["Player"],
        "Coin.value == 5 or Name = 'Crab'": ["Crab", "Raft coin"],
        "GlobalTransform.translation.x > 9": ["Raft", "Raft coin"],
        "Mood == Chasing": ["Crab"],
        'Bag.items contains "rope"': ["Player"],
        "Team != 1": ["Crab"],
    }.items():
        assert sorted(await names(client, where=where)) == wanted, where
    assert await names(client, where={"Coin.value": 1}) == ["Beach coin"]
    for where, said in {
        "Health.curent < 5": "'current'",
        "Health < 5": "Name a field",
        "Health.max 5": "character",
    }.items():
        assert said in (await client.fails("brp_query", where=where))["message"]
    listed = await client.ok("brp_query")
    assert [row["name"] for row in listed["entities"]][:2] == ["Player", "Crab"]
    assert "Health" in listed["entities"][0]["has"]
    assert all("name" in row for row in (await client.ok("brp_tree"))["entities"])


async def test_a_misspelt_or_ambiguous_name_is_refused_with_the_nearest(client):
    for key in ("components", "with", "without", "optional"):
        refusal = await client.fails("brp_query", {key: ["Helth"]})
        assert (refusal["code"], "Did you mean 'Health'" in refusal["message"]) == ("unknown_type", True)
    assert "is a resource" in (await client.fails("brp_query", components=["Score"]))["message"]
    refusal = await client.fails("brp_get", resource="Time")
    assert (refusal["code"], "Time<Virtual>" in refusal["message"]) == ("ambiguous_type", True)
    assert "Did you mean 'Player'" in (await client.fails("brp_get", entity="Playr"))["message"]
    assert (await client.fails("brp_get", entity="900v7"))["code"] == "entity_not_found"


async def test_an_entity_with_an_observer_is_not_taken_for_one_of_bevys_own(client):
    (crab,) = (await client.ok("brp_query", {"with": ["Mood"]}))["entities"]
    assert "ObservedBy" in crab["has"]


async def test_a_name_is_never_taken_from_memory(client):
    first = (await client.ok("brp_get", entity="Crab"))["entity"]
    second = (await client.ok("brp_spawn", name="Crab"))["entity"]
    refusal = await client.fails("brp_get", entity="Crab")
    assert (refusal["code"], first in refusal["message"], second in refusal["message"]) == (
        "ambiguous_entity",
        True,
        True,
    )
    await client.ok("brp_despawn", entity=int(first))
    assert (await client.ok("brp_get", name="Crab"))["entity"] == second


async def test_ids_within_values_are_text(client):
    player = (await client.ok("brp_get", entity="Player"))["entity"]
    assert (await client.ok("brp_get", entity="Crab"))["components"]["Mood"] == {"Chasing": {"target": player}}
    assert await names(client, where=f"Mood.target == {player}") == ["Crab"]


async def test_large_answers_are_paged(client):
    await client.ok("brp_coin_run_scatter", count=700)
    seen, offset = [], 0
    while offset is not None:
        reply = await client.call("brp_query", components=["Coin", "Transform"], limit=1000, offset=offset)
        assert (len(reply.text) < 30_000, reply.value["total"]) == (True, 702)
        seen += [row["entity"] for row in reply.value["entities"]]
        offset = reply.value.get("nextOffset")
    assert len(set(seen)) == len(seen) == 702
    items = [f"thing {number}" for number in range(3000)]
    await client.ok("brp_set", entity="Player", component="Bag", path="items", value=items)
    assert "too large" in (await client.ok("brp_get", entity="Player"))["components"]["Bag"]
    first = await client.ok("brp_get", entity="Player", components=["Bag"], path="items")
    rest = await client.ok("brp_get", entity="Player", components=["Bag"], path="items", offset=first["nextOffset"])
    assert first["value"] + rest["value"] == items


async def test_a_types_example_is_valid(client):
    assert "Health" in (await client.ok("brp_types"))["byCrate"]["coin_run"]
    assert (await client.ok("brp_types", kind="event", match="coin"))["byCrate"] == {"coin_run": ["Heal"]}
    heal = await client.ok("brp_types", name="Heal")
    assert (heal["fields"], heal["exampleFrom"]) == ({"amount": "u32"}, "its schema")
    await client.ok("brp_send", event="Heal", value=heal["example"])
    assert (await client.ok("brp_types", name="Mood"))["variants"] == {"Asleep": None, "Chasing": {"target": "Entity"}}
    for name in ("Transform", "Mood", "Player", "Velocity"):
        await client.ok("brp_spawn", components={name: (await client.ok("brp_types", name=name))["example"]})


async def test_many_reads_at_once_each_get_their_own_answer(client):
    async def read(name):
        assert (await client.ok("brp_get", entity=name))["name"] == name

    async with anyio.create_task_group() as group:
        for name in ["Player", "Crab", "Raft", "Raft coin"] * 10:
            group.start_soon(read, name)


async def test_status_has_the_version_and_the_frame_rate(client):
    async def measured():
        return "fps" in (status := await client.ok("games_status", gameId="brp")) and status

    status = await eventually(measured)
    assert (status["status"], status["launched"], status["fps"] > 0) == ("connected", False, True)
