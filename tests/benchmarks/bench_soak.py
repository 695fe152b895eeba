"""What the server and its children hold after 100,000 mixed calls, beside what they held after a warm-up."""

from tests.benchmarks.harness import Figure
from tests.together.soak import soak


async def measure(folder):
    before, after = await soak(folder, warm_up_calls=8000, calls=100_000)
    memory = Figure("Memory after 100,000 calls", after.pop("memory"), before["memory"], "MB", at_most=1.1)
    return [memory, *(Figure(name.capitalize(), count, before[name], "", at_most=1) for name, count in after.items())]
