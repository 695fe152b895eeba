"""Other programs on the gateway protocol, written from its description and sharing no code with the plugin."""

import asyncio
import itertools
import json
import re
from contextlib import asynccontextmanager, suppress

from tests.support import eventually


class Editor:
    """A gateway client."""

    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self.frames = []
        self.closed = False

    def send(self, **frame):
        self.writer.write(json.dumps(frame, ensure_ascii=False).encode() + b"\n")

    def got(self, **fields):
        return [frame for frame in self.frames if fields.items() <= frame.items()]

    async def next(self, **fields):
        self.frames.remove(frame := (await eventually(lambda: self.got(**fields)))[0])
        return frame

    async def read(self):
        with suppress(ConnectionError):
            async for line in self.reader:
                self.frames.append(json.loads(line))
        self.closed = True

    async def beat(self):
        while not self.closed:
            await asyncio.sleep(1)
            self.send(type="heartbeat")


@asynccontextmanager
async def editor(game, client_id="editor", tag=None, *, beats=True):
    """Registered, unless `client_id` is None."""
    client = Editor(*await asyncio.open_connection("127.0.0.1", game.gateway_port, limit=1 << 26))
    tasks = [asyncio.create_task(work()) for work in ([client.read, client.beat] if beats else [client.read])]
    try:
        client.hello = await client.next(type="hello")
        if client_id is not None:
            client.send(type="register", clientId=client_id, **({"routeTag": tag} if tag else {}))
            client.registered = await client.next(type="registered")
        yield client
    finally:
        for task in tasks:
            task.cancel()
        client.writer.close()


class EditorsGateway:
    """The gateway that an editor starts."""

    def __init__(self, game):
        self.game = game
        self.tags = {}
        self.writers = []
        self.frames = []
        self.return_ids = itertools.count(1)
        self.pending = {}

    def tell(self, writer, **frame):
        writer.write(json.dumps(frame, ensure_ascii=False).encode() + b"\n")

    async def serve_client(self, reader, writer):
        self.writers.append(writer)
        self.tell(writer, type="hello", version=1, editorPort=self.game.editor_port, commandPort=self.game.command_port)
        with suppress(ConnectionError):
            async for line in reader:
                self.frames.append(frame := json.loads(line))
                if frame["type"] == "register":
                    self.tags[writer] = frame.get("routeTag")
                    self.tell(writer, **frame | {"type": "registered"})
                elif frame["type"] == "executeLua":
                    self.pending[return_id := next(self.return_ids)] = (writer, frame["requestId"])
                    message = {"script": frame["script"], "guid": frame.get("guid", "-1"), "returnID": return_id}
                    await self.to_game(writer, frame, {"messageID": 3, **message}, requestId=frame["requestId"])
                elif frame["type"] == "command":
                    await self.to_game(writer, frame, frame["payload"])
        self.tags.pop(writer, None)
        writer.close()

    async def to_game(self, writer, frame, message, **reference):
        try:
            _, connection = await asyncio.open_connection("127.0.0.1", self.game.command_port)
        except OSError:
            self.tell(writer, type="error", message=f"{frame['type']} send failed: connect ECONNREFUSED", **reference)
        else:
            connection.write(json.dumps(message).encode() + b"\n")
            connection.close()

    async def hear_game(self, reader, writer):
        data = await reader.read()
        writer.close()
        if not data:
            return
        message = json.loads(data)
        if message["messageID"] == 5:
            client, request_id = self.pending.pop(message["returnID"])
            self.tell(client, type="return", requestId=request_id, returnValue=message.get("returnValue"))
            return
        audience = list(self.tags)
        if (prefix := re.match(r"<@(\w+)@>", message.get("message", ""))) and prefix[1] in self.tags.values():
            audience = [client for client, tag in self.tags.items() if tag == prefix[1]][:1]
            message["message"] = message["message"][prefix.end() :]
        for client in audience:
            self.tell(client, type="event", messageID=message["messageID"], payload=message)


@asynccontextmanager
async def editors_gateway(game):
    gateway = EditorsGateway(game)
    servers = [
        await asyncio.start_server(gateway.serve_client, "127.0.0.1", game.gateway_port, limit=1 << 26),
        await asyncio.start_server(gateway.hear_game, "127.0.0.1", game.editor_port),
    ]
    try:
        yield gateway
    finally:
        for closable in [*servers, *gateway.writers]:
            closable.close()
        await asyncio.sleep(0)
