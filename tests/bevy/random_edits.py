"""Seeded random calls of every tool that edits a world, made from its schema, on an engine in this process."""

import functools
import random

from gamemcp import ToolError
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.engine.registry import COMMANDS
from gamemcp_bevy.server.tools import all_tools
from gamemcp_bevy.shared.discovery import import_modules
from gamemcp_bevy.shared.settings import BevySettings, EngineConfig
from tests.bevy.gltf_files import SQUARE, poster, puppet, red_over_blue, write
from tests.bevy.helpers import tone_file

_EDITING = (
    "gen_add_", "gen_spawn_", "gen_set_", "gen_modify_", "gen_delete_", "gen_remove_", "gen_pause_", "gen_link_",
    "gen_audio_emitter", "gen_load_", "gen_clear_", "gen_apply_", "gen_populate_", "gen_bulk_", "gen_regenerate",
    "gen_build_navmesh", "gen_edit_navmesh", "gen_duplicate_",
)  # fmt: skip
_TEXTS = ["plain", "épée 剣", 'a "b" \\ c', "</script>", "two\nlines", "__proto__"]
_ENTITY_FIELDS = {"entity", "entity_id", "entity_a", "entity_b", "parent", "center", "target", "names", "npc_id"}
_ENTITY_FIELDS |= {"source_id", "target_id"}
_TEXT_FIELDS = {
    "alpha_mode": ["blend", "add", "multiply", "mask:0.3", "opaque"],
    "id": ["north", "south"],
    "region_id": ["north", "south"],
    "region_ids": ["north"],
    "source_event": ["clicked", "state_changed:on"],
    "target_action": ["enable", "toggle_state:on"],
    "world": ["misty"],
    "model": ["default_humanoid", "poster.gltf"],
    "texture": ["bricks.png"],
    "path": ["tone.wav"],
    "pickup_sound": ["tone.wav", "coin"],
    "animation": ["Run", "all"],
}
_LINES = [{"id": "a", "text": "Hello", "choices": [{"text": "On", "next_node_id": "b"}]}, {"id": "b", "text": "Bye"}]
_REGION = {"id": "north", "bounds": {"center": [0, 0], "size": [12, 12]}}
_POOL = {"id": "lava", "bounds": {"center": [0, 12], "size": [8, 8]}}
_TOWER = _REGION | {"density": 0, "hero_slots": [{"hint": "tower"}]}
_LAYOUTS = [
    {"interior": "dungeon", "regions": [_REGION | {"density": 0}, _POOL]},
    {"size": [40, 40], "regions": [_TOWER, _POOL], "paths": [{"from": "north", "to": "lava"}]},
]
# What chance would not find, and what keeps the work small.
_FIXED = {
    "gen_spawn_mesh": {"vertices": SQUARE, "indices": [0, 1, 2, 0, 2, 3], "normals": None, "uvs": None},
    "gen_load_gltf": {"path": "puppet.gltf"},
    "gen_load_world": {"path": "misty", "clear": False},
    "gen_add_terrain": {"resolution": 8},
    "gen_add_foliage": {"radius": 4},
    "gen_set_npc_dialogue": {"start_node": "a", "nodes": _LINES},
    "gen_apply_blockout": {"spec": {"regions": [_REGION]}},
    "gen_build_navmesh": {"cell_size": 2},
}


@functools.cache
def editing_tools():
    import_modules("gamemcp_bevy.engine.commands")
    names = [tool.name for tool in all_tools() if tool.name.startswith(_EDITING)]
    return {name: COMMANDS[name].arguments.model_json_schema() for name in names}


class Builder:
    def __init__(self, folder, seed):
        self.chance = random.Random(seed)
        self.workspace = folder / "workspace"
        write(self.workspace / "poster.gltf", poster())
        write(self.workspace / "puppet.gltf", puppet())
        (self.workspace / "bricks.png").write_bytes(red_over_blue())
        tone_file(self.workspace / "tone.wav", 440)
        (self.workspace / "misty").mkdir()
        (self.workspace / "misty" / "world.ron").write_text("(meta: (), environment: Some((fog_density: Some(0.01))))")
        self.journal = folder / "journals" / "own"
        self.journal.mkdir(parents=True)
        settings = BevySettings(headless=True)
        config = EngineConfig(token="", folder=self.journal, read_folders=[self.workspace], settings=settings)
        self._schemas = editing_tools()
        self.engine = Engine(config, lambda kind, text: None)
        self.world = self.engine.world

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.world.recorder.close()

    def run(self, tool, **arguments):
        return COMMANDS[tool].run(Call(self.engine), arguments)

    def attempt(self, tool):
        """One random call. Says whether it was accepted."""
        schema = self._schemas[tool]
        return self._accepts(tool, self._value(schema, "", tool, schema.get("$defs", {})) | _FIXED.get(tool, {}))

    def insist(self, tool, tries=40):
        return any(self.attempt(tool) for _ in range(tries))

    def build_everything(self):
        """Use each tool that takes nothing away. Some need what others make, so go round twice."""
        for spec in _LAYOUTS:
            self.run("gen_apply_blockout", spec=spec)
            self.run("gen_populate_region", region_id="north")
        for _ in range(2):
            for tool in self._schemas:
                if not tool.startswith(("gen_delete", "gen_clear", "gen_remove", "gen_bulk")):
                    self.insist(tool)

    def _accepts(self, tool, arguments):
        try:
            self.run(tool, **arguments)
        except ToolError as error:
            unused = (error.details or {}).get("unused", ())
            return bool(unused) and self._accepts(tool, {k: v for k, v in arguments.items() if k not in unused})
        return True

    def _value(self, schema, field, tool, definitions):
        chance = self.chance

        def of(inner, name=field):
            return self._value(inner, name, tool, definitions)

        if "$ref" in schema:
            return of(definitions[schema["$ref"].rpartition("/")[2]])
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return of(chance.choice([option for option in options if option.get("type") != "null"]))
        if "const" in schema or "enum" in schema:
            return chance.choice(schema.get("enum") or [schema["const"]])
        match schema.get("type"):
            case "object":
                fields, required = schema.get("properties", {}), schema.get("required", ())
                return {key: of(fields[key], key) for key in fields if key in required or chance.random() < 0.3}
            case "array" if "prefixItems" in schema:
                return [of(item) for item in schema["prefixItems"]]
            case "array":
                return [of(schema["items"]) for _ in range(schema.get("minItems") or chance.randint(1, 3))]
            case "number" | "integer":
                low = max(schema.get("minimum", schema.get("exclusiveMinimum", -5)), -5)
                number = chance.uniform(low, min(schema.get("maximum", low + 10), low + 10))
                return number if schema["type"] == "number" else int(number)
            case "boolean":
                return chance.random() < 0.5
        return self._text(field, tool)

    def _text(self, field, tool):
        if field in _TEXT_FIELDS:
            return self.chance.choice(_TEXT_FIELDS[field])
        if "color" in field:
            return "#" + self.chance.randbytes(3).hex()
        if field in _ENTITY_FIELDS or (field == "name" and tool.startswith(("gen_modify", "gen_delete", "gen_dup"))):
            return self.chance.choice(sorted(self.world.entities) or ["missing"])
        return self.chance.choice(_TEXTS) + str(self.chance.randrange(100))
