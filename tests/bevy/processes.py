"""The engine's process."""

import psutil

from tests.bevy.helpers import engine_of


async def engine_process(client):
    return psutil.Process((await engine_of(client).request("status"))["pid"])


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
