"""Comparing what two sources say about one scene."""

from tests.sbox.arena import ODD_NAME, guid

ORIGIN = {"sortOriginX": 95, "sortOriginY": -100, "sortOriginZ": 1}
QUESTIONS = [
    ("get_scene_summary", {}),
    ("get_scene_hierarchy", {}),
    ("get_scene_hierarchy", {"rootOnly": True}),
    ("get_scene_hierarchy", {"rootId": guid("Units"), "includeDisabled": False}),
    ("find_game_objects", {"maxResults": 500}),
    ("find_game_objects", {"hasTag": "TEAM", "enabledOnly": True, "sortBy": "componentCount"}),
    ("find_game_objects", {"hasComponent": "collider", "sortBy": "distance", "maxResults": 3, **ORIGIN}),
    ("find_game_objects", {"pathContains": "units/drone/", "sortBy": "Name"}),
    ("find_game_objects", {"isPrefabInstance": True}),
    ("find_game_objects_in_radius", {"x": 100, "y": 0, "z": 0, "radius": 101}),
    ("get_game_object_details", {"name": "units", "includeChildrenRecursive": True}),
    ("get_game_object_details", {"name": "Drone"}),
    ("get_game_object_details", {"name": ODD_NAME}),
    ("get_game_object_details", {"id": guid("Crate 29")}),
    ("get_component_properties", {"name": "Drone", "componentType": "health"}),
    ("get_prefab_instances", {}),
    ("get_prefab_instances", {"prefabPath": "GUN"}),
]
_PREFAB_FIELDS = {"isPrefabInstance", "prefabSource", "prefabBreakdown"}
_UNKNOWN_TO_STOCK = {*_PREFAB_FIELDS, "networkMode", "networkModeBreakdown", "localTransform"}
_ABOUT_THE_SOURCE = {"source", "scene", "isNetworkRoot", "propertyValues", "unreadable"}


def _comparable(value, unknown=(), left_out=()):
    if isinstance(value, list):
        return [_comparable(item, unknown, left_out) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if key not in {*_ABOUT_THE_SOURCE, *left_out}}
    return {key: None if key in unknown else _comparable(item, unknown, left_out) for key, item in kept.items()}


async def assert_agrees_with_the_file(client, kind, questions=QUESTIONS):
    for tool, arguments in questions:
        saved = await client.ok(tool, arguments, scene="arena")
        if kind == "builtin" and (tool == "get_prefab_instances" or "isPrefabInstance" in arguments):
            error = await client.fails(tool, arguments)
            assert error["code"] == "unknown_to_source"
            assert "gamemcp setup sbox" in error["message"]
            continue
        live = await client.ok(tool, arguments)
        if isinstance(saved, str):
            heading, source, *tree = live.splitlines()
            assert (heading, tree) == ("Scene: arena", saved.splitlines()[2:])
            assert source.startswith(f"Source: {kind}")
        else:
            assert (live["source"], live["scene"]["name"], live["scene"]["playing"]) == (kind, "arena", False)
            limits = (_UNKNOWN_TO_STOCK, ["insidePrefab"]) if kind == "builtin" else ()
            assert _comparable(live) == _comparable(saved, *limits), (tool, arguments)
