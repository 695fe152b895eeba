"""Coin Run's types, with the schema that Bevy gives for them and the way that it reads and applies their JSON."""


class Panic(Exception):
    """What ends a real game."""


class Refused(Exception):
    def __init__(self, code, message):
        self.error = {"code": code, "message": message}


ENTITY, VEC3, STRING = "bevy_ecs::entity::Entity", "glam::Vec3", "alloc::string::String"
TRANSFORM = "bevy_transform::components::transform::Transform"
GLOBAL = "bevy_transform::components::global_transform::GlobalTransform"
WINDOW, PRIMARY = "bevy_window::window::Window", "bevy_window::window::PrimaryWindow"
NODE, UI_TRANSFORM = "bevy_ui::ui_node::ComputedNode", "bevy_ui::ui_transform::UiGlobalTransform"
SCREENSHOT = "bevy_render::view::window::screenshot::Screenshot"
SPRITE = "bevy_sprite::sprite::Sprite"
CLOCK = "bevy_time::time::Time<bevy_time::virt::Virtual>"
SERDE = "Serialize Deserialize"


def hierarchy_types(version):
    """Name, the parent and the children."""
    if version == 15:
        components = "bevy_hierarchy::components"
        return "bevy_core::name::Name", f"{components}::parent::Parent", f"{components}::children::Children"
    return "bevy_ecs::name::Name", "bevy_ecs::hierarchy::ChildOf", "bevy_ecs::hierarchy::Children"


def types_of(version):
    """Each type's kind, parts and reflected traits."""
    name, parent, children = hierarchy_types(version)
    opaque = ("f32", "u8", "u32", "bool", STRING, ENTITY, "glam::Affine3A")
    return {
        **dict.fromkeys(opaque, ("Value", None, SERDE)),
        **dict.fromkeys((name, WINDOW, NODE, UI_TRANSFORM, SCREENSHOT), ("Value", None, f"Component {SERDE}")),
        **dict.fromkeys((CLOCK, "bevy_time::time::Time<()>"), ("Value", None, f"Resource {SERDE}")),
        VEC3: ("Struct", dict.fromkeys("xyz", "f32"), SERDE),
        "glam::Quat": ("Struct", dict.fromkeys("xyzw", "f32"), SERDE),
        TRANSFORM: ("Struct", {"translation": VEC3, "rotation": "glam::Quat", "scale": VEC3}, f"Component {SERDE}"),
        GLOBAL: ("TupleStruct", "glam::Affine3A", f"Component {SERDE}"),
        parent: ("TupleStruct", ENTITY, f"Component {SERDE}"),
        children: ("TupleStruct", f"alloc::vec::Vec<{ENTITY}>", "Component"),
        f"alloc::vec::Vec<{ENTITY}>": ("List", ENTITY, ""),
        f"alloc::vec::Vec<{STRING}>": ("List", STRING, ""),
        SPRITE: ("Struct", {"image": "bevy_asset::handle::Handle", "flip_x": "bool"}, "Component"),
        PRIMARY: ("Struct", {}, "Component"),
        "bevy_camera::clear_color::ClearColor": ("TupleStruct", "bevy_color::color::Color", "Resource"),
        "bevy_color::color::Color": ("Enum", {"Srgba": dict.fromkeys(("red", "green", "blue", "alpha"), "f32")}, SERDE),
        "coin_run::Player": ("Struct", {}, "Component"),
        "coin_run::Health": ("Struct", {"current": "u32", "max": "u32"}, "Component"),
        "coin_run::Velocity": ("TupleStruct", VEC3, "Component"),
        "coin_run::Bag": ("Struct", {"items": f"alloc::vec::Vec<{STRING}>"}, "Component"),
        "coin_run::Coin": ("Struct", {"value": "u32"}, "Component"),
        "coin_run::Mood": ("Enum", {"Asleep": None, "Chasing": {"target": ENTITY}}, "Component"),
        "coin_run::Team": ("TupleStruct", "u8", "Component"),
        "coin_run::Score": ("Struct", {"points": "u32"}, "Resource"),
        "coin_run::Heal": ("Struct", {"amount": "u32"}, "Event" if version >= 18 else ""),
        # Not in the example, whose Bevy is too old. No schema says that a type is a message.
        **({"coin_run::Hurt": ("Struct", {"amount": "u32"}, "")} if version >= 19 else {}),
    }


def schema(kind, parts, traits):
    def reference(path):
        return {"type": {"$ref": f"#/$defs/{path}"}}

    def struct(fields):
        properties = {name: reference(path) for name, path in sorted(fields.items())}
        return {"kind": "Struct"} | ({"properties": properties, "required": list(fields)} if fields else {})

    described = {"kind": kind, "reflectTypes": traits.split()}
    if kind == "Struct":
        return described | struct(parts)
    if kind == "Enum":
        return described | {"oneOf": [{"shortPath": name} | (struct(it) if it else {}) for name, it in parts.items()]}
    if kind == "TupleStruct":
        return described | {"prefixItems": [reference(parts)], "items": False}
    return described | ({"items": reference(parts)} if kind == "List" else {})


def deserialize(types, path, value, *, whole=True):
    """Raises ValueError as serde does. A missing field gets past reflection, and panics when the value is built."""

    def expect(holds):
        if not holds:
            raise ValueError(f"invalid type: {value!r}, expected {path}")

    def struct(fields, given):
        expect(isinstance(given, dict) and given.keys() <= fields.keys())
        if given.keys() != fields.keys():
            expect("Deserialize" not in traits)
            if whole:
                raise Panic(f"Couldn't create an instance of `{path}` using the reflected `FromReflect`")
        return {name: deserialize(types, fields[name], item, whole=whole) for name, item in given.items()}

    kind, parts, traits = types[path]
    if path.startswith("glam::") and kind == "Struct":
        expect(isinstance(value, list) and len(value) == len(parts))
        return [deserialize(types, "f32", item) for item in value]
    if kind == "Struct":
        return struct(parts, value)
    if kind == "TupleStruct":
        return deserialize(types, parts, value, whole=whole)
    if kind == "List":
        expect(isinstance(value, list))
        return [deserialize(types, parts, item) for item in value]
    if kind == "Enum":
        name = value if isinstance(value, str) else next(iter(value))
        expect(name in parts and isinstance(value, str) == (parts[name] is None))
        return name if parts[name] is None else {name: struct(parts[name], value[name])}
    if path == "f32":
        expect(type(value) in (int, float))
        return float(value)
    if bits := {"u8": 8, "u32": 32, ENTITY: 64}.get(path):
        expect(type(value) is int and 0 <= value < 2**bits)
    expect(isinstance(value, str) or not (path == STRING or path.endswith("::Name")))
    return value


def mutate(types, holder, path, field_path, value):
    """Change `holder[path]` in place. As in Bevy, a shorter list leaves the items beyond it."""
    key = path
    for step in filter(None, field_path.replace("[", ".").replace("]", "").split(".")):
        kind, parts, _ = types[path]
        if kind == "Enum":
            holder, key = holder[key], next(iter(holder[key]))
            parts = parts[key]
        if kind == "TupleStruct" and step == "0":
            path = parts
        elif kind == "Value":
            holder, key = holder[key], step
        elif kind == "List":
            holder, key, path = holder[key], int(step), parts
        elif isinstance(parts, dict) and step in parts:
            holder, key, path = holder[key], "xyzw".index(step) if path.startswith("glam::") else step, parts[step]
        else:
            raise ValueError(f"Error accessing element with `.{step}` access")
    holder[key] = _applied(holder[key], deserialize(types, path, value, whole=False))


def _applied(old, new):
    if isinstance(old, list) and isinstance(new, list):
        return new + old[len(new) :]
    if isinstance(old, dict) and isinstance(new, dict) and new.keys() <= old.keys():
        return old | {name: _applied(old[name], item) for name, item in new.items()}
    return new
