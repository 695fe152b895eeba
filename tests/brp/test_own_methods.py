"""The game's own methods, as live tools."""

from tests.brp.rig import running_game


async def test_methods_are_described_as_the_game_published_them_and_take_no_name_away(serve, tmp_path):
    with running_game(tmp_path, "--extras", program=None) as game:
        async with serve(game.settings) as client:
            assert await client.ok("brp_scatter_coins", count=3) == {"scattered": 3}
            assert (await client.fails("brp_scatter_coins", count="many"))["code"] == "invalid_argument"
            assert "along the shore" in (await client.ok("games_tool_detail", tool="brp_scatter_coins"))["description"]
            assert (await client.ok("brp_query", components="Coin"))["total"] == 5
            assert await client.ok("brp_query_method") == {"result": "the game's own"}
            watch = await client.ok("brp_coin_run_score_watch")
            events = await client.ok("games_events", gameId="brp", cursor=watch["cursor"], kind="event", wait=30)
            assert events["events"][0]["value"] == {"points": 0}


async def test_a_methods_refusal_is_passed_on(client):
    assert "give a count" in (await client.fails("brp_coin_run_scatter"))["message"]
