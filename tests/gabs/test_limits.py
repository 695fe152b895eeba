"""The stated limits hold as stated."""

import json

from gamemcp_gabs.protocol.results import MAX_NESTING


async def test_a_result_may_be_nested_as_deep_as_the_limit(connected):
    deepest = json.loads("[" * MAX_NESTING + "]" * MAX_NESTING)
    assert await connected.ok("demo_test_nest", depth=MAX_NESTING) == {"value": deepest}
    assert "nested more than 100" in (await connected.fails("demo_test_nest", depth=MAX_NESTING + 1))["message"]
