"""The built-in methods of the Bevy Remote Protocol, over a world of dictionaries, with the traps of each version."""

import copy
import itertools

from reflection import GLOBAL, SPRITE, TRANSFORM, Panic, Refused, deserialize, hierarchy_types, mutate, schema, types_of

# Since which version each exists, and its name before 0.17.
METHODS = {
    "world.get_components": (15, "get"),
    "world.query": (15, "query"),
    "world.spawn_entity": (15, "spawn"),
    "world.despawn_entity": (15, "destroy"),
    "world.insert_components": (15, "insert"),
    "world.remove_components": (15, "remove"),
    "world.reparent_entities": (15, "reparent"),
    "world.list_components": (15, "list"),
    "world.get_components+watch": (15, "get+watch"),
    "world.list_components+watch": (15, "list+watch"),
    "world.mutate_components": (16, "mutate_component"),
    "world.get_resources": (16, "get_resource"),
    "world.insert_resources": (16, "insert_resource"),
    "world.remove_resources": (16, "remove_resource"),
    "world.mutate_resources": (16, "mutate_resource"),
    "world.list_resources": (16, "list_resources"),
    "registry.schema": (16, "registry/schema"),
    "rpc.discover": (16, None),
    "world.trigger_event": (18, None),
    "world.write_message": (19, None),
    "world.observe+watch": (19, None),
}


class Remote:
    """A method takes its params as keywords. One that watches gives a function to call every frame."""

    def __init__(self, version):
        self.version, self.types = version, types_of(version)
        self.name, self.parent, self.children = hierarchy_types(version)
        self.immutable = {self.parent, "coin_run::Team"}
        self.entities, self.resources, self.observed = {}, {}, {}
        self._indices = itertools.count()
        self.methods = {
            f"bevy/{old}" if old and version < 17 else name: getattr(self, name.split(".")[1].replace("+", "_"))
            for name, (since, old) in METHODS.items()
            if since <= version
        }

    def on_event(self, event, value):
        raise NotImplementedError

    def write_message(self, message, value=None):
        raise NotImplementedError

    def add(self, components):
        index = next(self._indices)
        entity = 2**32 - 1 - index if self.version >= 17 else 2**32 + index
        self.entities[entity] = components
        return entity

    def notify(self, event, value, entity=None):
        self.observed.get((event, entity), []).append(value)

    def discover(self):
        return {"info": {"version": f"0.{self.version}.1"}, "methods": [{"name": name} for name in self.methods]}

    def schema(self, with_crates=()):
        found = {path: schema(*described) for path, described in self.types.items()}
        for path in self._of_kind("Component") + self._of_kind("Resource") if self.version >= 19 else ():
            found[path]["componentInfo"] = {"mutable": path not in self.immutable}
        return found

    def list_components(self, entity=None):
        return self._of_kind("Component") if entity is None else sorted(self._entity(entity))

    def list_resources(self):
        return self._of_kind("Resource")

    def get_components(self, entity, components):
        has = self._entity(entity)
        errors = {path: {"code": -23403, "message": "not present"} for path in components if path not in has}
        if SPRITE in components and SPRITE in has:
            errors[SPRITE] = {"code": -23402, "message": "a handle cannot be serialized"}
        return {"components": {path: has[path] for path in components if path not in errors}, "errors": errors}

    def query(self, data, filter):
        needed, shown = data["components"] + filter["with"], data["components"] + data["option"]
        for path in needed + shown + filter["without"] if self.version == 15 else ():
            if not any(path in has for has in self.entities.values()):
                raise Refused(-23402, f"Component `{path}` isn't used in the world")
        return [
            {"entity": entity, "components": {path: has[path] for path in shown if path in has and path != SPRITE}}
            for entity, has in reversed(self.entities.items())
            if has.keys() >= set(needed) and not has.keys() & set(filter["without"])
        ]

    def spawn_entity(self, components):
        values = self._read(components)
        self._insert(entity := self.add({}), values)
        return {"entity": entity}

    def insert_components(self, entity, components):
        self._insert(entity, self._read(components))

    def remove_components(self, entity, components):
        for path in components:
            self._entity(entity).pop(path, None)

    def despawn_entity(self, entity):
        if self.version > 15:
            for child in list(self._entity(entity).get(self.children, ())):
                self.despawn_entity(child)
            self.reparent_entities([entity])
        self._entity(entity)
        del self.entities[entity]

    def reparent_entities(self, entities, parent=None):
        for entity in entities:
            if entity not in self.entities and parent is not None:
                raise Panic(f"The entity with ID {entity} does not exist")
            if (old := self._entity(entity).pop(self.parent, None)) is not None:
                self.entities[old][self.children].remove(entity)
            if parent is not None:
                self._entity(parent).setdefault(self.children, []).append(entity)
                self.entities[entity][self.parent] = parent

    def mutate_components(self, entity, component, path, value):
        if entity not in self.entities or component in self.immutable:
            raise Panic(f"Entity {entity} does not exist, or {component} is immutable")
        mutate(self.types, self.entities[entity], component, path, value)

    def get_resources(self, resource):
        if resource not in self.resources:
            raise Refused(-23502, f"Resource `{resource}` not present in the world")
        return {"value": self.resources[resource]}

    def insert_resources(self, resource, value):
        self.resources[resource] = deserialize(self.types, resource, value)

    def remove_resources(self, resource):
        self.resources.pop(resource, None)

    def mutate_resources(self, resource, path, value):
        self.get_resources(resource)
        mutate(self.types, self.resources, resource, path, value)

    def trigger_event(self, event, value=None):
        self.notify(event, value := deserialize(self.types, event, value or {}))
        self.on_event(event, value)

    def get_components_watch(self, entity, components):
        last = copy.deepcopy(self.entities.get(entity, {}))

        def poll():
            nonlocal last
            before, last = last, copy.deepcopy(self._entity(entity))
            changed = {path: last[path] for path in components if path in last and last[path] != before.get(path)}
            removed = [path for path in components if path in before and path not in last]
            return {"components": changed, "removed": removed, "errors": {}} if changed or removed else None

        return poll

    def list_components_watch(self, entity):
        last = set(self.entities.get(entity, {}))

        def poll():
            nonlocal last
            before, last = last, set(self._entity(entity))
            return {"added": list(last - before), "removed": list(before - last)} if before != last else None

        return poll

    def observe_watch(self, event, entity=None):
        gathered = self.observed.setdefault((event, entity), [])

        def poll():
            events, gathered[:] = list(gathered), []
            return events or None

        return poll

    def _of_kind(self, kind):
        return sorted(path for path, (_, _, traits) in self.types.items() if kind in traits.split())

    def _entity(self, entity):
        if entity not in self.entities:
            raise Refused(-23401, f"Entity {entity} not found")
        return self.entities[entity]

    def _read(self, components):
        try:
            return {path: deserialize(self.types, path, value) for path, value in components.items()}
        except ValueError as error:
            if self.version == 15:
                raise Panic(f"called `Result::unwrap()` on an `Err` value: {error}") from None
            raise

    def _insert(self, entity, values):
        for path, value in values.items():
            if self.version <= 16 and "Deserialize" not in self.types[path][2]:
                raise Refused(-23402, "Unknown component type: `bevy_reflect::DynamicStruct`")
            self._entity(entity)[path] = value
            if path == TRANSFORM:
                self.entities[entity].setdefault(GLOBAL, [0.0] * 12)
