"""An Ozmium server, with its quirks."""

import json
import queue
import select
import threading
import uuid
from http.server import BaseHTTPRequestHandler

from tests.sbox.standins.editor import Editor, Refusal

_ARGUMENTS = {
    "create_game_object": ["name"],
    "destroy_game_object": ["id"],
    "batch_transform": ["ids"],
    "get_play_state": [],
    "get_editor_context": [],
    "start_play_mode": [],
    "get_scene_hierarchy": ["rootOnly"],
    "get_game_object_details": ["id", "includeChildrenRecursive"],
    "get_component_properties": ["id", "componentType"],
    "list_console_commands": ["filter"],
    "run_console_command": ["command"],
}


def _ignored(thing):
    return "mcp_ignore" in thing.tags or "(MCP IGNORE)" in thing.name


def _transform(position, yaw, scale):
    rotation = {"pitch": 0, "yaw": yaw, "roll": 0}
    return {
        "position": dict(zip("xyz", position, strict=True)),
        "rotation": rotation,
        "scale": dict.fromkeys("xyz", scale),
    }


class OzmiumEditor(Editor):
    """Attributes:
    overlapped: Two calls were under way on one session, which would have mixed their answers.
    """

    def __init__(self):
        super().__init__()
        self.name = "SboxMcpServer"
        self.overlapped = False
        self._sessions = {}
        self._busy = set()

    def stop(self):
        super().stop()
        self._sessions = {}

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/sse"

    @property
    def settings(self):
        return {"sbox.url": self.url}

    def handle(self, connection, address, server):
        editor = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                editor.serve(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))

            do_GET = do_POST = serve

            def log_message(self, *_):
                pass

        Handler(connection, address, server)

    @staticmethod
    def respond(request, status):
        request.send_response(status)
        request.send_header("Content-Length", "0")
        request.end_headers()

    def serve(self, request, body):
        if (request.command, request.path) == ("GET", "/sse"):
            return self._stream(request)
        if not request.path.startswith("/message?"):
            return self.respond(request, 404)
        if (session := self._sessions.get(request.path.partition("sessionId=")[2])) is None:
            return self.respond(request, 400)
        self.overlapped |= session in self._busy
        self._busy.add(session)
        threading.Thread(target=self._work, args=[session, json.loads(body)], daemon=True).start()
        return self.respond(request, 202)

    def _stream(self, request):
        session_id = str(uuid.uuid4())
        session = self._sessions[session_id] = queue.Queue()
        request.send_response(200)
        request.send_header("Content-Type", "text/event-stream")
        request.end_headers()
        request.wfile.write(f"event: endpoint\ndata: /message?sessionId={session_id}\n\n".encode())
        while not select.select([request.connection], [], [], 0)[0]:
            try:
                if (data := session.get(timeout=0.2)) is None:
                    return
            except queue.Empty:
                continue
            request.wfile.write(b"event: message\ndata: " + data + b"\n\n")

    def _work(self, session, message):
        encoded = self.encode(message, self._answer(message["method"], message["params"]))
        self._busy.discard(session)
        session.put(encoded)

    def _answer(self, method, params):
        if method == "initialize":
            return {"result": {"protocolVersion": "2024-11-05", "serverInfo": {"name": self.name}}}
        if method == "tools/list":
            schemas = {name: {key: {"description": key} for key in keys} for name, keys in _ARGUMENTS.items()}
            tools = [{"name": n, "description": n, "inputSchema": {"properties": keys}} for n, keys in schemas.items()]
            return {"result": {"tools": tools}}
        if method != "tools/call":
            return {"error": {"code": -32601, "message": f"Method '{method}' not found"}}
        name, arguments = params["name"], params["arguments"]
        if name not in _ARGUMENTS or name in self.without_handler:
            return {"error": {"code": -32603, "message": f"Internal error: Tool '{name}' not found"}}
        self.unblocked.wait()
        with self.main_thread:
            self.calls.append((name, arguments))
            try:
                value = getattr(self, f"_{name}")(arguments)
            except Refusal as refusal:
                value = str(refusal)
        return {
            "result": {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}
        }

    def _object(self, arguments):
        """Its search does not go below a parent with more than 25 children."""
        thing = above = self.find(arguments.get("id"))[1]
        while above and above.parent and len(above.parent.children) <= 25:
            above = above.parent
        if above is None or above.parent:
            raise Refusal(f"No GameObject found matching id='{arguments.get('id')}' name=''.")
        return thing

    def _get_scene_hierarchy(self, arguments):
        if self.active is None:
            raise Refusal("No active scene. Open a scene or prefab in the editor.")

        def lines(thing, depth):
            if not _ignored(thing):
                line = f"{'  ' * depth}- {thing.name} (ID: {thing.id})" + ("" if thing.enabled else " (disabled)")
                line += "".join(f" #{tag}" for tag in thing.tags)
                line += f" [{', '.join(part.type for part in thing.parts)}]" if thing.parts else ""
                yield f"{line}  children:{len(thing.children)}" if arguments.get("rootOnly") else line
                for child in () if arguments.get("rootOnly") else thing.children:
                    yield from lines(child, depth + 1)

        body = [line for root in self.active.roots for line in lines(root, 0)]
        return "".join(f"{line}\r\n" for line in [f"Scene: {self.active.name}", *body])

    def _get_game_object_details(self, arguments):
        def details(thing):
            return {
                "id": thing.id,
                "name": thing.name,
                "enabled": thing.enabled,
                "tags": thing.tags,
                "worldTransform": _transform(*thing.world),
                "localTransform": _transform(*thing.local),
                "isPrefabInstance": bool(thing.nearest_prefab),
                "prefabSource": thing.nearest_prefab,
                "networkMode": thing.network_mode,
                "isNetworkRoot": thing.network_root,
                "components": [{"type": part.type, "enabled": part.enabled} for part in thing.parts],
                "children": [details(child) for child in thing.children],
            }

        assert arguments["includeChildrenRecursive"]
        return details(self._object(arguments))

    def _get_component_properties(self, arguments):
        part = next(part for part in self._object(arguments).parts if arguments["componentType"] in part.type)
        return {"componentType": part.type, "enabled": part.enabled, "properties": part.values}

    def _list_console_commands(self, arguments):
        names = [name for name in self.convars if arguments["filter"].lower() in name]
        return {"entries": [{"name": name, "currentValue": self.convars[name]} for name in names]}

    def _run_console_command(self, arguments):
        name, _, value = arguments["command"].partition(" ")
        if name not in self.convars:
            raise Refusal(f"Unknown convar: '{name}'.")
        self.run_console(arguments["command"])
        return f"{'Set ' if value else ''}{name} = {self.convars[name]}"

    def _get_play_state(self, _):
        """The tab that the game was started from counts as playing too."""
        playing = any(tab.kind == "Game" and tab.name == self.active.name for tab in self.tabs)
        return {"playState": "Playing" if playing else "Stopped"}

    def _get_editor_context(self, _):
        return {
            "activeGameScene": next((tab.name for tab in self.tabs if tab.kind == "Game"), "Scene"),
            "editorSessions": [{"isActive": tab is self.active, "sceneName": tab.name} for tab in self.tabs],
        }

    def _start_play_mode(self, _):
        self.play()
        return "Play mode started."

    def _create_game_object(self, arguments):
        return {"Id": self.create(arguments.get("name", "")).id, "Name": arguments.get("name")}

    def _destroy_game_object(self, arguments):
        if (thing := self.find(arguments.get("id"))[1]) is None:
            raise Refusal("Object not found.")
        self.destroy(thing)
        return f"Destroyed '{thing.name}'."

    def _batch_transform(self, _):
        return "Moved 0 objects."
