"""Small glTF files, written without the plugin's own writer, and Khronos's validator."""

import base64
import io
import json
import shutil
import subprocess

import numpy as np
from PIL import Image

from tests.support import TOOLS, need

SQUARE = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
_COMPONENT_TYPES = {"u1": 5121, "u2": 5123, "f4": 5126}
_VALIDATE = """
const fs = require("fs"), path = require("path"), validator = require(process.argv[1]);
const read = (file) => new Uint8Array(fs.readFileSync(file));
Promise.all(process.argv.slice(2).map((file) => validator.validateBytes(read(file), {
  externalResourceFunction: async (uri) => read(path.join(file, "..", decodeURIComponent(uri))),
}))).then((reports) => console.log(JSON.stringify(reports.flatMap((report) => report.issues.messages))));
"""


def npm_package(name):
    folder = TOOLS / "npm" / "node_modules" / name
    return need(folder.exists() and folder, f"the npm package {name}")


def validator_complaints(*files):
    """Its errors and warnings."""
    node = need(shutil.which("node", path=TOOLS / "node" / "bin") or shutil.which("node"), "Node.js")
    command = [node, "-e", _VALIDATE, npm_package("gltf-validator"), *files]
    messages = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout)
    return [message for message in messages if message["severity"] <= 1]


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def red_over_blue(format="PNG", side=16):
    image, file = Image.new("RGB", (side, side), "blue"), io.BytesIO()
    image.paste("red", (0, 0, side, side // 2))
    image.save(file, format)
    return file.getvalue()


def add_accessor(tree, rows, kind="f4", **more):
    values = np.array(rows, "<" + kind).reshape(len(rows), -1)
    index = len(tree.setdefault("accessors", []))
    shape = {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
    tree.setdefault("buffers", []).append({"byteLength": values.nbytes, "uri": data_uri(values.tobytes())})
    tree.setdefault("bufferViews", []).append({"buffer": index, "byteLength": values.nbytes})
    accessor = {"bufferView": index, "componentType": _COMPONENT_TYPES[kind], "type": shape, "count": len(rows)}
    tree["accessors"].append(accessor | more)
    return index


def poster(image=None):
    """A 2 m square that faces +Z, red above and blue below."""
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "sheet", "mesh": 0}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}}],
        "textures": [{"source": 0}],
        "images": [{"uri": data_uri(image or red_over_blue())}],
    }
    attributes = {
        "POSITION": add_accessor(tree, SQUARE),
        "NORMAL": add_accessor(tree, [[0, 0, 1]] * 4),
        "TEXCOORD_0": add_accessor(tree, [[0, 1], [1, 1], [1, 0], [0, 0]]),
    }
    indices = add_accessor(tree, [0, 1, 2, 0, 2, 3], "u2")
    return tree | {"meshes": [{"primitives": [{"attributes": attributes, "indices": indices, "material": 0}]}]}


def primitive_of(tree):
    return tree["meshes"][0]["primitives"][0]


def write(path, tree):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(tree))
    return str(path)
