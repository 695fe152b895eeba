"""What the benchmarks share. Each `bench_<name>.py` has `async def measure(folder) -> list[Figure]`."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 9
ECHO = ("echo", {"text": "hello"})


@dataclass
class Figure:
    """A measurement beside its baseline from the same run. The target bounds `measured / baseline`."""

    name: str
    measured: float
    baseline: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def ratio(self):
        if self.baseline == 0:
            return 1 if self.measured == 0 else float("inf")
        return self.measured / self.baseline

    @property
    def met(self):
        return self.ratio <= self.at_most if self.at_most is not None else self.ratio >= self.at_least


def interleaved(*trials, rounds=ROUNDS):
    """Run each function once per round, in turn, and give the median of what each returned."""
    samples = [[trial() for trial in trials] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


@contextmanager
def on_one_core():
    """For work and a baseline that take turns. A virtual machine's cores can differ in speed by half."""
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def milliseconds(work):
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


class RawClient:
    """A blocking stdio client that costs next to nothing itself. From async code, use it in a thread."""

    def __init__(self, command, env=None):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **(env or {})}
        )
        self._ids = itertools.count(1)
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self._write({"method": "notifications/initialized"})

    @classmethod
    def gamemcp(cls, home, *arguments, settings=None, env=None):
        assignments = [f"--set={key}={value}" for key, value in (settings or {}).items()]
        command = [sys.executable, "-m", "gamemcp", "serve", *arguments, *assignments]
        return cls(command, {"GAMEMCP_HOME": str(home), **(env or {})})

    @classmethod
    def bare_echo(cls):
        """The baseline: the SDK's low-level server with one tool, called with `*ECHO`."""
        return cls([sys.executable, str(Path(__file__).with_name("bare_echo.py"))])

    def request(self, method, params):
        self._write({"id": next(self._ids), "method": method, "params": params})
        return self._read()

    def call(self, tool, arguments):
        """The raw result of a call that must succeed."""
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def median_ms(self, tool, arguments, calls=200):
        return statistics.median(milliseconds(lambda: self.call(tool, arguments)) for _ in range(calls))

    def concurrent_ms(self, tool, arguments, calls=32, in_flight=32):
        """The time for all of `calls`, with `in_flight` of them waiting at once."""
        started = time.perf_counter()
        for number in range(calls + in_flight):
            if number >= in_flight:
                self._read()
            if number < calls:
                params = {"name": tool, "arguments": arguments}
                self._write({"id": next(self._ids), "method": "tools/call", "params": params})
        return (time.perf_counter() - started) * 1000

    def _write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def _read(self):
        while "id" not in (message := json.loads(self.process.stdout.readline())):
            pass
        if "error" in message or message["result"].get("isError"):
            raise RuntimeError(f"a benchmark call failed: {message}")
        return message["result"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait(30)
        self.process.stdout.close()
