"""Stand-ins for ComfyUI and the text-to-3D server, on loopback ports. They refuse what the real ones would."""

import email
import io
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import trimesh
from PIL import Image, ImageOps

STALL, HANG_UP = object(), object()
# Inputs with their types, then outputs, as in ComfyUI's nodes.py.
NODES = {
    "CheckpointLoaderSimple": ({"ckpt_name": str}, ["MODEL", "CLIP", "VAE"]),
    "ControlNetLoader": ({"control_net_name": str}, ["CONTROL_NET"]),
    "LoadImage": ({"image": str}, ["IMAGE", "MASK"]),
    "CLIPTextEncode": ({"text": str, "clip": "CLIP"}, ["CONDITIONING"]),
    "ControlNetApplyAdvanced": (
        {"positive": "CONDITIONING", "negative": "CONDITIONING", "control_net": "CONTROL_NET", "image": "IMAGE"}
        | dict.fromkeys(["strength", "start_percent", "end_percent"], int | float),
        ["CONDITIONING", "CONDITIONING"],
    ),
    "EmptyLatentImage": (dict.fromkeys(["width", "height", "batch_size"], int), ["LATENT"]),
    "KSampler": (
        {"model": "MODEL", "positive": "CONDITIONING", "negative": "CONDITIONING", "latent_image": "LATENT"}
        | {
            "seed": int,
            "steps": int,
            "cfg": int | float,
            "sampler_name": str,
            "scheduler": str,
            "denoise": int | float,
        },
        ["LATENT"],
    ),
    "VAEDecode": ({"samples": "LATENT", "vae": "VAE"}, ["IMAGE"]),
    "SaveImage": ({"images": "IMAGE", "filename_prefix": str}, []),
}


class StandIn:
    """`faults` maps the start of a path to its next replies: (status, body, *headers), STALL or HANG_UP."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.faults, self.requests, self.finished = {}, [], True

    def paths(self, start):
        return [path for path, _ in self.requests if path.startswith(start)]

    @contextmanager
    def running(self):
        stand_in, closing = self, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                stand_in.requests.append((url.path, body))
                planned = next((left for start, left in stand_in.faults.items() if url.path.startswith(start)), [])
                route = (self.command, *map(unquote, url.path.split("/")[1:]))
                reply = planned.pop(0) if planned else stand_in.answer(route, parse_qs(url.query), self.headers, body)
                if reply is STALL:
                    closing.wait(120)
                elif reply is not HANG_UP:
                    status, content, *headers = reply
                    with suppress(ConnectionError):
                        self.send_response(status)
                        for header in headers:
                            self.send_header(*header)
                        self.end_headers()
                        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield self
            finally:
                closing.set()
                server.shutdown()


class ModelServer(StandIn):
    """Every mesh is a 1 x 2 x 3 box."""

    def answer(self, route, query, headers, body):
        match route:
            case ("GET", "health"):
                return 200, {"status": "ok"}
            case ("POST", "generate"):
                self.order = json.loads(body)
                return 200, {"task_id": "task 1/a"}
            case ("GET", "status", "task 1/a"):
                return 200, {"status": "complete" if self.finished else "generating", "progress": 0.4, "error": None}
            case ("GET", "result", "task 1/a", "mesh") if self.finished:
                return 200, trimesh.creation.box((1, 2, 3)).export(file_type="glb")
            case ("POST", "cancel", "task 1/a"):
                return 200, b""
        return 404, b"no such route"


class ComfyUI(StandIn):
    """It paints the depth picture that it was given in shades of red."""

    def reset(self):
        super().reset()
        self.models = {"checkpoints": ["sd15.safetensors"], "controlnet": ["canny.pth", "SD15_Depth.pth"]}
        self.uploads = {}

    def inputs(self, kind):
        return [node["inputs"] for node in self.workflow.values() if node["class_type"] == kind]

    def answer(self, route, query, headers, body):
        match route:
            case ("GET", "models", folder):
                return 200, self.models[folder]
            case ("POST", "upload", "image"):
                form = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body)
                [part] = [p for p in form.get_payload() if p.get_param("name", header="content-disposition") == "image"]
                self.uploads[part.get_filename()] = part.get_payload(decode=True)
                return 200, {"name": part.get_filename(), "subfolder": "", "type": "input"}
            case ("POST", "prompt"):
                self.workflow = json.loads(body)["prompt"]
                if wrong := [name for name, node in self.workflow.items() if not self._is_valid(node)]:
                    return 400, {"error": {"type": "prompt_outputs_failed_validation"}, "node_errors": wrong}
                return 200, {"prompt_id": "p1", "number": 0, "node_errors": {}}
            case ("GET", "history", "p1"):
                [saver] = [name for name, node in self.workflow.items() if node["class_type"] == "SaveImage"]
                outputs = {saver: {"images": [{"filename": "out 1.png", "subfolder": "", "type": "output"}]}}
                status = {"status_str": "success", "completed": True, "messages": [["execution_start", {}]]}
                return 200, {"p1": {"outputs": outputs, "status": status}} if self.finished else {}
            case ("GET", "view") if query == {"filename": ["out 1.png"], "type": ["output"]}:
                depth, painted = (
                    Image.open(io.BytesIO(self.uploads[self.inputs("LoadImage")[0]["image"]])),
                    io.BytesIO(),
                )
                ImageOps.colorize(depth.convert("L"), "black", "red").save(painted, "PNG")
                return 200, painted.getvalue()
            case ("POST", "queue"):
                return 200, b""
        return 404, b"no such route"

    def _is_valid(self, node):
        wanted, given = NODES[node["class_type"]][0], node["inputs"]
        return wanted.keys() == given.keys() and all(
            NODES[self.workflow[given[name][0]]["class_type"]][1][given[name][1]] == kind
            if isinstance(kind, str)
            else isinstance(given[name], kind)
            for name, kind in wanted.items()
        )
