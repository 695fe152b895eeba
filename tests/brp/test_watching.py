"""Watches, as events."""

import re
import tomllib

import anyio
import pytest

from gamemcp_brp import watches
from tests.brp.proxy import proxy_to
from tests.support import ROOT, eventually


async def wait_for(client, watch, **filters):
    events = (await client.ok("games_events", gameId="brp", cursor=watch["cursor"], wait=30, **filters))["events"]
    assert events, filters
    return events


@pytest.mark.parametrize("game", [15, 16, 17, 18, 19], indirect=True)
async def test_a_change_is_an_event_and_a_despawn_ends_the_watch_once(client, game):
    watch = await client.ok("brp_watch", entity="Crab", components=["Transform"], path="translation.x")
    assert watch["current"] == {"Transform.translation.x": -4}
    await client.ok("brp_set", entity="Crab", component="Transform", path="translation.x", value=6)
    (change,) = await wait_for(client, watch, kind="change")
    assert (change["text"], change["value"]) == ("Crab Transform.translation.x = 6.0", 6)
    await client.ok("brp_despawn", entity="Crab")
    (ended,) = await wait_for(client, watch, kind="watch_ended")
    assert ("despawned" in ended["text"], ended.get("count", 1)) == (True, 1)
    assert (await client.ok("brp_watch"))["watches"] == []


async def test_a_whole_entity_is_watched_with_what_it_gains_and_loses(client):
    watch = await client.ok("brp_watch", entity="Raft")
    await client.ok("brp_insert", entity="Raft", components={"Health": {"current": 1, "max": 9}})
    await wait_for(client, watch, match='"current": 1')
    await client.ok("brp_set", entity="Raft", component="Health", path="current", value=2)
    await wait_for(client, watch, match='"current": 2')
    await client.ok("brp_remove", entity="Raft", components=["Health"])
    assert (await wait_for(client, watch, kind="removed"))[0]["text"] == "Raft Health was removed"
    assert await client.ok("brp_watch", stop=watch["watch"]) == {"stopped": [watch["watch"]], "watches": []}


async def test_a_resource_is_watched_until_the_game_goes(client, game):
    assert "'points'" in (await client.fails("brp_watch", resource="Score", path="ponts"))["message"]
    watch = await client.ok("brp_watch", resource="Score", path="points")
    await client.ok("brp_set", entity="Player", component="Transform", path="translation", value=[3, 0, 0])
    assert (await wait_for(client, watch, kind="change"))[0]["value"] == 1
    game.process.kill()
    await wait_for(client, watch, kind="watch_ended")


async def test_a_value_that_comes_back_is_reported_again(client):
    await client.ok("brp_watch", entity="Crab", components="Health", path="current")
    for value in (1, 2, 1):
        now = await client.ok("games_events", gameId="brp")
        await client.ok("brp_set", entity="Crab", component="Health", path="current", value=value)
        assert (await wait_for(client, now, kind="change"))[-1]["value"] == value


async def test_the_manuals_scenario_waits_for_a_change(client):
    block = re.search("```toml\n(.*?)```", (ROOT / "docs/brp/README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    watch, wait = tomllib.loads(block)["steps"]
    change = {"tool": "brp_set", "arguments": {"resource": "Score", "path": "points", "value": 5}}
    await client.ok("games_batch", steps=[watch, change, wait])


async def test_a_change_every_frame_does_not_flood_and_the_last_value_arrives(client):
    watch = await client.ok("brp_watch", entity="Player", components="Transform", path="translation.y")
    started = anyio.current_time()
    await client.ok("brp_set", entity="Player", component="Velocity", path="y", value=5)

    async def some_were_skipped():
        return any("skipped" in event for event in await wait_for(client, watch))

    await eventually(some_were_skipped)
    await client.ok("brp_set", entity="Player", component="Velocity", path="y", value=0)
    await client.ok("brp_set", entity="Player", component="Transform", path="translation.y", value=-77)
    await wait_for(client, watch, match="-77.0")
    most = watches.BURST + watches.EVENTS_PER_SECOND * (anyio.current_time() - started) + 1
    assert len(await wait_for(client, watch)) <= most


async def test_a_watch_that_the_game_cuts_says_so_and_goes_on(serve, game):
    with proxy_to(game) as proxy:
        async with serve(proxy.settings) as client:
            watch = await client.ok("brp_watch", entity="Crab", components=["Health"])
            await client.ok("brp_get", entity="Crab")
            proxy.cut_watches()
            await client.ok("brp_set", entity="Crab", component="Health", path="current", value=3)
            await wait_for(client, watch, kind="watch_gap")
            await wait_for(client, watch, match='"current": 3')


@pytest.mark.parametrize("game", [19], indirect=True)
async def test_events_are_watched_without_those_from_before(client, game):
    await client.ok("brp_watch", event="Heal")
    await client.ok("brp_watch", stop="all")
    await client.ok("brp_send", event="Heal", value={"amount": 1})
    watch = await client.ok("brp_watch", event="Heal")
    await client.ok("brp_send", event="Heal", value={"amount": 2})
    assert [event["value"] for event in await wait_for(client, watch, kind="event")] == [{"amount": 2}]
