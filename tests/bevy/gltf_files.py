"""Small glTF files, written without the plugin's own writer, and Khronos's validator."""

import base64
import io
import json
import subprocess

import numpy as np
from PIL import Image

from tests.support import TOOLS, need, need_node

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
    command = [need_node(), "-e", _VALIDATE, npm_package("gltf-validator"), *files]
    messages = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout)
    return [message for message in messages if message["severity"] <= 1]


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def red_over_blue(format="PNG", side=16):
    return solid_image("red", "blue", format, side)


def solid_image(color, below=None, format="PNG", side=16):
    image, file = Image.new("RGB", (side, side), color), io.BytesIO()
    image.paste(below or color, (0, side // 2, side, side))
    image.save(file, format, lossless=True)
    return file.getvalue()


def add_view(tree, data):
    tree.setdefault("buffers", []).append({"byteLength": len(data), "uri": data_uri(data)})
    tree.setdefault("bufferViews", []).append({"buffer": len(tree["buffers"]) - 1, "byteLength": len(data)})
    return len(tree["bufferViews"]) - 1


def add_accessor(tree, rows, kind="f4", **more):
    values = np.array(rows, "<" + kind).reshape(len(rows), -1)
    index = len(tree.setdefault("accessors", []))
    shape = {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
    view = add_view(tree, values.tobytes())
    accessor = {"bufferView": view, "componentType": _COMPONENT_TYPES[kind], "type": shape, "count": len(rows)}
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


def puppet():
    """A red square on a bone. Its clips slide the bone along X, but for Swell, whose morph target lifts it 3 m."""
    tree = poster() | {"textures": [], "images": [], "scenes": [{"nodes": [0, 2]}], "animations": []}
    tree["asset"]["copyright"] = "A puppeteer"
    tree["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1], "metallicFactor": 0}}]
    tree["nodes"] = [{"name": "rig", "children": [1]}, {"name": "bone"}, {"name": "body", "mesh": 0, "skin": 0}]
    tree["skins"] = [{"joints": [1], "inverseBindMatrices": add_accessor(tree, [np.eye(4).ravel()])}]
    joints, weights = add_accessor(tree, [[0] * 4] * 4, "u1"), add_accessor(tree, [[1, 0, 0, 0]] * 4)
    primitive_of(tree)["attributes"] |= {"JOINTS_0": joints, "WEIGHTS_0": weights}
    primitive_of(tree)["targets"] = [{"POSITION": add_accessor(tree, [[0, 3, 0]] * 4)}]
    slides = {"Idle": (0, 0), "Rig|Walking": (0, 1), "Run": (0, 4), "Jump": (-2, -2)}
    tracks = [(name, 1, "translation", 1, [[x, 0, 0] for x in ends]) for name, ends in slides.items()]
    for name, node, path, seconds, values in [*tracks, ("Swell", 2, "weights", 2, [0, 1])]:
        sampler = {"input": add_accessor(tree, [0, seconds]), "output": add_accessor(tree, values)}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        tree["animations"].append({"name": name, "samplers": [sampler], "channels": [channel]})
    return tree


def primitive_of(tree):
    return tree["meshes"][0]["primitives"][0]


def write(path, tree):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(tree))
    return str(path)
