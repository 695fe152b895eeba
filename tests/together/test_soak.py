from tests.together.soak import soak


async def test_a_short_soak_leaks_nothing(tmp_path):
    before, after = await soak(tmp_path, warm_up_calls=2000, calls=2400)
    assert after.pop("memory") < 1.1 * before.pop("memory")
    assert {name: (before[name], count) for name, count in after.items() if count > before[name]} == {}
