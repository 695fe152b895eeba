"""A stand-in game, run as a script. It shares no code with the plugin, so that the two cannot agree on a mistake.

`spec` reads only `arguments`. `libgab` has the quirks of Lib.GAB, and `old` those of a bridge that knows only
`parameters`. Both of those write a frame's header and body separately with no lock, name no limit, and abort when
an answer cannot be sent. It ends by itself when its folder is marked finished, or after five minutes.
"""

import argparse
import base64
import contextlib
import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("folder", type=Path)
parser.add_argument("--dialect", default="spec")
parser.add_argument("--exit", type=int)
parser.add_argument("--relaunch-as", help="start the game under this program, and exit")
parser.add_argument("--token", help="expect this token instead of the given one")
parser.add_argument("--slots", type=int, default=64)
for flag in (
    "hold-bridge ignore-term drop-env stay record observe quiet-attention no-attention ticking only-parameters".split()
):
    parser.add_argument(f"--{flag}", action="store_true")
OPTIONS, EXTRA = parser.parse_known_args()
FOLDER, LIB_GAB = OPTIONS.folder, OPTIONS.dialect != "spec"
ATTENTION_CHANNELS = [] if OPTIONS.quiet_attention else ["attention/opened", "attention/updated", "attention/cleared"]

STATE = {"attention": None, "running": 0, "peak": 0, "awake_at": 0}
LOCK = threading.Lock()
LINKS = []
NO_ANSWER = object()


class Refusal(Exception):
    pass


def append(name, value):
    with LOCK, (FOLDER / name).open("a", encoding="utf-8") as stream:
        stream.write(json.dumps(value) + "\n")


def send(link, kind, message_id=None, **fields):
    body = json.dumps(
        {"v": "gabp/1", "id": message_id or str(uuid.uuid4()), "type": kind, **fields}, ensure_ascii=False
    )
    header, body = b"Content-Length: %d\r\n\r\n" % len(body.encode()), body.encode()
    if not LIB_GAB:
        with LOCK, contextlib.suppress(OSError):
            link.sendall(header + body)
        return
    try:
        # A body that overflows the socket's buffer goes in pieces, and another thread's write can come between them.
        for piece in (header, *(body[start : start + 65536] for start in range(0, len(body), 65536))):
            link.sendall(piece)
            time.sleep(0.002)
    except OSError:
        if kind == "response":
            print("Unhandled exception. Connection is not active", flush=True)
            os._exit(134)


def emit(channel, payload):
    for link, channels in list(LINKS):
        if channel in channels:
            send(link, "event", channel=channel, seq=1, payload=payload, **({"timestamp": "now"} if LIB_GAB else {}))


def sleep(_link, arguments):
    with LOCK:
        STATE["running"] += 1
        STATE["peak"] = max(STATE["peak"], STATE["running"])
    time.sleep(arguments["ms"] / 1000)
    while STATE["peak"] < arguments.get("until", 0):
        time.sleep(0.005)
    with LOCK:
        STATE["running"] -= 1
    return {"peak": STATE["peak"]}


def crash(_link, arguments):
    print("".join(f"tick {number}\n" for number in range(arguments.get("lines", 0))), end="")
    print(ENV)
    print(f"fatal: out of cheese, with {sys.argv[1:]} and {os.environ['GABP_TOKEN']}", flush=True)
    if arguments.get("stamp"):
        append("crashed", time.time())
    os._exit(arguments.get("code", 7))


def tell(_link, _arguments):
    emit("game/log", {"message": f"Started with {' '.join(EXTRA)} for {ENV.get('WORLD_OWNER')}"})
    return {"args": EXTRA, "env": ENV}


def raw(link, arguments):
    with LOCK:
        link.sendall(base64.b64decode(arguments.get("data", "")))
    if arguments.get("close"):
        link.shutdown(socket.SHUT_RDWR)
    return NO_ANSWER


def fail(_link, _arguments):
    raise Refusal(-32603 if LIB_GAB else -32402, "No such colonist.", {"known": ["Ada"]})


def alert(_link, _arguments):
    counts = {"openedAtSequence": 1, "latestSequence": 1, "totalUrgentEntries": 1}
    flags = {"state": "open", "severity": "error", "blocking": True, "stateInvalidated": True}
    STATE["attention"] = {"attentionId": "a1", "summary": "The kitchen is on fire.", **flags, **counts}
    emit("attention/opened", STATE["attention"])


def mutate(_link, arguments):
    append("mutations", arguments["id"])
    return arguments


def nest(_link, arguments):
    return json.loads("[" * arguments["depth"] + "]" * arguments["depth"])


TOOLS = {
    "test/echo": lambda _link, arguments: arguments,
    "test/greet": lambda _link, arguments: {"text": f"Hello, {arguments.get('name')}" * arguments.get("times", 1)},
    "test/value": lambda _link, arguments: arguments["value"],
    "test/typed": lambda _link, arguments: arguments,
    "test/sleep": sleep,
    "test/crash": crash,
    "test/manual": lambda _link, arguments: arguments,
    "test/garble_events": lambda *_: [link.sendall(b"\0") for link, channels in LINKS if channels],
    "test/tell": tell,
    "test/raw": raw,
    "test/fail": fail,
    "test/alert": alert,
    "test/mutate": mutate,
    "test/nest": nest,
    "test/stall": lambda _link, arguments: STATE.update(awake_at=time.time() + arguments["seconds"]),
    "test/emit": lambda _link, arguments: emit(arguments["channel"], arguments["payload"]),
    "test/learn": lambda _link, arguments: TOOLS.update(dict.fromkeys(arguments["names"], lambda *_: "learnt")),
    "world/delete_logs": lambda *_: "deleted",
    "bridge/state": lambda *_: "fine",
}
TAGS = {"bridge/state": ["diagnostic"], "test/echo": ["read-only"]}
# Each parameter's .NET type, and the JSON type that Lib.GAB gives it. TimeSpeed is an enum.
TYPED = {
    "speed": ("TimeSpeed", "object"),
    "prices": ("Dictionary`2", "array"),
    "ids": ("Int32[]", "array"),
    "tags": ("List`1", "array"),
    "count": ("long", "integer"),
    "anything": ("Object", "object"),
}


def descriptor(name):
    described = {"name": name, "title": name, "description": f"The tool {name}.", "tags": TAGS.get(name, [])}
    schema = {"type": "object"}
    parameters = []
    if name == "test/greet":
        schema |= {"properties": {"name": {"type": "string"}, "times": {"type": "integer"}}, "required": ["name"]}
        parameters = [
            {"name": "name", "type": "String", "required": True, "defaultValue": None},
            {"name": "times", "type": "Int32", "required": False, "defaultValue": 1},
        ]
    if name == "test/typed":
        schema["properties"] = {key: {"type": kind, "description": f"The {key}."} for key, (_, kind) in TYPED.items()}
        parameters = [{"name": key, "type": kind, "description": f"The {key}."} for key, (kind, _) in TYPED.items()]
    if LIB_GAB and name in ("test/greet", "test/manual"):
        schema = {"properties": {}, "additionalProperties": False} | schema
    if OPTIONS.dialect == "old" and parameters:
        return described | {"parameters": parameters}
    extra = {"parameters": parameters, "requiresAuth": True} if LIB_GAB else {}
    return described | {"inputSchema": schema, "outputSchema": {"type": "object"}} | extra


def welcome():
    methods = ["session/hello", "tools/list", "tools/call", "events/subscribe"]
    methods += [] if OPTIONS.no_attention else ["attention/current", "attention/ack"]
    methods += [] if LIB_GAB else ["resources/list", "resources/read", "state/get"]
    capabilities = {"methods": methods, "events": ["game/log", "game/tick", *ATTENTION_CHANNELS]}
    if LIB_GAB:
        capabilities["events"] += ["system/status", "system/log"]
    elif OPTIONS.slots:
        size = {"maxMessageSize": 1024} if OPTIONS.slots < 64 else {}
        capabilities["limits"] = {"maxConcurrentRequests": OPTIONS.slots, **size}
    result = {"agentId": "stand-in", "app": {"name": "S", "version": "1"}, "capabilities": capabilities}
    if OPTIONS.observe:
        values = {name: os.environ[name] for name in os.environ["GABS_FORWARD_ENV"].split(",")}
        result["observed"] = {"argv": sys.orig_argv, "cwd": str(FOLDER), "envValues": values | {"MODE": "changed"}}
    return result | {"schemaVersion": "1.0"}


def answer(link, channels, method, params):
    match method:
        case "session/hello" if params["token"] == (OPTIONS.token or os.environ["GABP_TOKEN"]):
            return welcome()
        case "session/hello":
            raise Refusal(-31000 if LIB_GAB else -32101, "Bad token", None)
        case "tools/list":
            return {"tools": [descriptor(name) for name in list(TOOLS)]}
        case "tools/call":
            keys = {"spec": ["arguments"], "libgab": ["parameters", "arguments"], "old": ["parameters"]}
            read = keys["old" if OPTIONS.only_parameters else OPTIONS.dialect]
            arguments = next((params[key] for key in read if key in params), {})
            if tool := (TOOLS | {"hidden/tool": TOOLS["test/echo"]}).get(params["name"]):
                return tool(link, arguments)
            raise Refusal(-31002 if LIB_GAB else -32400, "Tool not found", None)
        case "events/subscribe":
            channels.update(params["channels"])
            return {"subscribed": params["channels"]}
        case "attention/current":
            return {"attention": STATE["attention"]}
        case "attention/ack":
            if known := params["attentionId"] == "a1":
                STATE["attention"] = None
            return {"acknowledged": known, "attentionId": params["attentionId"], "currentAttention": STATE["attention"]}
        case "resources/list":
            return {"resources": [{"uri": f"gabp://game/{name}", "name": name} for name in ("map", "save")]}
        case "resources/read":
            return {"content": "AAEC", "encoding": "base64"} if params["uri"].endswith("save") else {"content": "#.#"}
        case "state/get":
            return {"state": {"day": 3}, "timestamp": 0}
    raise Refusal(-32601, "Method not found", None)


def respond(link, channels, request):
    try:
        fields = {"result": answer(link, channels, request["method"], request.get("params", {}))}
    except Refusal as refusal:
        fields = {"error": dict(zip(("code", "message", "data"), refusal.args, strict=True))}
    if fields.get("result") is not NO_ANSWER:
        send(link, "response", request["id"], **({"result": None, "error": None} if LIB_GAB else {}) | fields)


def serve(link):
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    LINKS.append(entry := (link, set()))
    # Lib.GAB counts Content-Length in characters, as a text stream does.
    with (
        contextlib.suppress(OSError),
        link,
        link.makefile(encoding="utf-8" if LIB_GAB else "latin-1", newline="") as lines,
    ):
        while (line := lines.readline()).startswith("Content-Length: "):
            while lines.readline().strip():
                pass
            request = json.loads(lines.read(int(line.split()[1])))
            if (pause := STATE["awake_at"] - time.time()) > 0:
                time.sleep(pause)
            if OPTIONS.record:
                append("received", request)
            if request.get("params", {}).get("name") == "test/sleep":
                threading.Thread(target=respond, args=(*entry, request), daemon=True).start()
            else:
                respond(*entry, request)
    LINKS.remove(entry)


def listen():
    while OPTIONS.hold_bridge and not (FOLDER / "open-bridge").exists():
        time.sleep(0.02)
    listener = socket.create_server(("127.0.0.1", int(os.environ["GABP_SERVER_PORT"])))
    while True:
        threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()


def tick():
    while True:
        emit("game/tick", {"tick": "x" * random.randrange(50)})
        time.sleep(0.002)


def relaunch():
    position = sys.argv.index("--relaunch-as")
    arguments = sys.argv[:position] + sys.argv[position + 2 :]
    env = {name: value for name, value in os.environ.items() if not (OPTIONS.drop_env and name.startswith("GAB"))}
    game = subprocess.Popen([OPTIONS.relaunch_as, "-S", *arguments], env=env)
    sys.exit(game.wait() if OPTIONS.stay else 0)


if OPTIONS.relaunch_as:
    relaunch()
if OPTIONS.ignore_term:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
WATCHED = ("GAB", "GAMEMCP", "Steam", "MODE", "LEVEL", "WORLD")
ENV = {name: value for name, value in os.environ.items() if name.startswith(WATCHED)}
append("launches", {"pid": os.getpid(), "args": EXTRA, "cwd": str(Path.cwd()), "env": ENV})
if OPTIONS.exit is not None:
    print("cannot open the save file", flush=True)
    sys.exit(OPTIONS.exit)
if "GABP_SERVER_PORT" in os.environ:
    threading.Thread(target=listen, daemon=True).start()
for _ in range(2 * OPTIONS.ticking):
    threading.Thread(target=tick, daemon=True).start()
GIVE_UP = time.time() + 300
while (
    FOLDER.exists() and not (FOLDER / "finished").exists() and not (FOLDER / "quit").exists() and time.time() < GIVE_UP
):
    time.sleep(0.05)
