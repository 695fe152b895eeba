"""sbox-cli, as a program: it copies lines between its standard streams and an instance, and dies at any slip.

An instance's named pipe is played by a loopback port, which it writes into a file in the folder given first.
"""

# ruff: noqa: PTH110, PTH112, PTH118, PTH123, PTH208
import json
import os
import socket
import sys
import threading
import time

MAX_REQUEST, MAX_REPLY, MAX_UNANSWERED = 8 * 2**20, 64 * 2**20, 32
registry, *arguments = sys.argv[1:]
leaving = threading.Lock()


def note(**entry):
    with open(os.path.join(registry, "log"), "a", encoding="utf-8") as log:
        log.write(json.dumps({"process": os.getpid(), **entry}) + "\n")


def leave(code, reason=None):
    leaving.acquire()
    note(exit=code, reason=reason)
    if reason:
        os.write(2, f"sbox-cli: {reason}\r\n".encode())
    os._exit(code)


def parse_options():
    mode, target = None, None
    timeouts = {"--idle-timeout": 600, "--startup-timeout": 180, "--request-timeout": 300}
    words = arguments[:]
    while words:
        word = words.pop(0)
        value = words.pop(0) if word != "--list" and words and not words[0].startswith("--") else None
        if word in ("--list", "--connect", "--project", "--game"):
            if mode:
                leave(1, "Choose one mode.")
            mode, target = word, value
        elif word not in timeouts:
            leave(1, f"Unknown option: {word}")
        elif not (value or "").isdecimal() or not 1 <= int(value) <= 86400:
            leave(1, "Timeouts must be between 1 and 86400 seconds.")
        else:
            timeouts[word] = int(value)
    return mode, target, timeouts


def dial(pid):
    with open(os.path.join(registry, f"{pid}.port"), encoding="utf-8") as file:
        pipe = socket.create_connection(("127.0.0.1", int(file.read())))
    pipe.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return pipe


def listed():
    for name in sorted(os.listdir(registry)):
        try:
            if name.endswith(".port"):
                with dial(name[:-5]) as pipe:
                    pipe.sendall(b'{"jsonrpc":"2.0","id":1,"method":"sbox/instance"}\n')
                    yield json.loads(pipe.makefile("rb").readline())["result"]
        except (OSError, ValueError):
            continue


def id_of(line):
    try:
        found = json.loads(line).get("id")
    except (ValueError, AttributeError, RecursionError):
        return None
    return None if found is None else json.dumps(found)


def read_line(stream, limit):
    line = stream.readline(limit + 1)
    if line and not line.endswith(b"\n"):
        leave(1, f"MCP message exceeds {limit} bytes." if len(line) > limit else "Incomplete MCP message.")
    try:
        line.decode()
    except UnicodeDecodeError:
        leave(1, "Unable to translate bytes to Unicode.")
    return line


def relay(pipe, timeouts):
    unanswered, activity = {}, [time.monotonic()]

    def send():
        while line := read_line(sys.stdin.buffer, MAX_REQUEST):
            activity[0] = time.monotonic()
            if (request := id_of(line)) is not None:
                if len(unanswered) >= MAX_UNANSWERED or request in unanswered:
                    leave(1, "Too many outstanding requests or a duplicate request ID.")
                unanswered[request] = time.monotonic()
            try:
                pipe.sendall(line)
            except OSError:
                leave(1, "Pipe is broken.")
        leave(0)

    def receive():
        replies = pipe.makefile("rb")
        try:
            while line := read_line(replies, MAX_REPLY):
                unanswered.pop(id_of(line), None)
                activity[0] = time.monotonic()
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
        finally:
            leave(1, "The instance closed its MCP connection.")

    for work in (send, receive):
        threading.Thread(target=work, daemon=True).start()
    while True:
        time.sleep(0.05)
        now = time.monotonic()
        if any(now - sent >= timeouts["--request-timeout"] for sent in list(unanswered.values())):
            leave(1, "A request exceeded --request-timeout.")
        # A test makes this file in place of waiting ten minutes.
        idle = os.path.exists(os.path.join(registry, f"{os.getpid()}.idle"))
        if not unanswered and (idle or now - activity[0] >= timeouts["--idle-timeout"]):
            leave(1, "No requests received within --idle-timeout. Disconnecting.")


def main():
    note(arguments=arguments, variables=[name for name in os.environ if name.startswith("GAMEMCP_")])
    mode, target, timeouts = parse_options()
    if mode == "--list":
        # As on Windows, where it leaves the encoding to the console.
        os.write(1, json.dumps(list(listed()), indent=2, ensure_ascii=False).encode("cp437", "replace") + b"\r\n")
        leave(0)
    if mode != "--connect" or not (target or "").isdecimal() or os.path.isdir(target):
        leave(1, "This would start an editor and kill it, or guess one by the current folder.")
    try:
        pipe = dial(target)
    except OSError:
        leave(1, f"Process with an Id of {target} is not running.")
    os.write(2, f"sbox-cli: connecting to PID {target} (attached).\r\nsbox-cli: connected.\r\n".encode())
    relay(pipe, timeouts)


main()
