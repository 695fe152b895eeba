"""Asks the Steam client whether it is ready to run an app: `python steam_probe.py LIBRARY APP_ID`.

It runs as a process of its own, because Steam's library may hang or crash. The exit code is the answer.
"""

import ctypes
import os
import sys

READY = 0
UNAVAILABLE = 10
NOT_SIGNED_IN = 11
APP_NOT_LOADED = 12

_ERROR_MESSAGE_BYTES = 1024


def probe(library: str, app_id: int) -> int:
    os.environ["SteamAppId"] = os.environ["SteamGameId"] = str(app_id)  # noqa: SIM112
    try:
        api = ctypes.CDLL(library)
        initialise, shut_down = api.SteamAPI_InitFlat, api.SteamAPI_Shutdown
        questions = [api.SteamAPI_ISteamApps_BIsSubscribedApp, api.SteamAPI_ISteamApps_BIsAppInstalled]
        accessors = (f"SteamAPI_SteamApps_v{version:03}" for version in range(30, 7, -1))
        get_apps = getattr(api, next(name for name in accessors if hasattr(api, name)))
    except (OSError, AttributeError, StopIteration) as error:
        print(f"{library} cannot be used: {error}")
        return UNAVAILABLE
    message = ctypes.create_string_buffer(_ERROR_MESSAGE_BYTES)
    if initialise(message) != 0:
        print(message.value.decode(errors="replace"))
        return NOT_SIGNED_IN
    get_apps.restype = ctypes.c_void_p
    for question in questions:
        question.argtypes, question.restype = [ctypes.c_void_p, ctypes.c_uint32], ctypes.c_bool
    apps = get_apps()
    ready = apps is not None and all(question(apps, app_id) for question in questions)
    shut_down()
    return READY if ready else APP_NOT_LOADED


if __name__ == "__main__":
    sys.exit(probe(sys.argv[1], int(sys.argv[2])))
