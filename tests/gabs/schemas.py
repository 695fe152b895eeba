"""Checking messages against GABP's published schemas."""

import functools
import json

import jsonschema
import referencing
from referencing.jsonschema import DRAFT7

from tests.support import shared_data

BASE = "https://gabp.dev/schema/1.0/"


@functools.cache
def _registry():
    schemas = [json.loads(path.read_bytes()) for path in shared_data("gabp/schema/1.0").rglob("*.json")]
    return referencing.Registry().with_resources((s["$id"], DRAFT7.create_resource(s)) for s in schemas)


def validate(value, name):
    formats = jsonschema.FormatChecker(["uuid"])
    jsonschema.Draft7Validator({"$ref": BASE + name}, registry=_registry(), format_checker=formats).validate(value)


def validate_exchange(message, method, side):
    """`side` is request or response."""
    validate(message, "envelope.schema.json")
    name = "session.welcome" if (method, side) == ("session/hello", "response") else method.replace("/", ".")
    # GABP publishes no schema for the answers to events/*.
    if "error" not in message and not (side == "response" and method.startswith("events/")):
        validate(message, f"methods/{name}.{side}.json")
