"""Models, which Bevy's own loader reads from their kept files, and their clips."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from pybevy.animation import AnimationClip, AnimationGraph, AnimationGraphHandle, AnimationPlayer
from pybevy.assets import Assets, AssetServer
from pybevy.camera import NoFrustumCulling, RenderLayers, Visibility
from pybevy.ecs import Children, Entity
from pybevy.gltf import Gltf
from pybevy.mesh import MeshMaterial3d
from pybevy.pbr import StandardMaterial
from pybevy.scene import SceneRoot

from gamemcp_bevy.engine.formats.gltf.drawing import drawn_file
from gamemcp_bevy.engine.geometry.clips import movement_clips, resting_clips
from gamemcp_bevy.engine.sim.animation import SECONDS_KEY
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.sim.gait import GAITS_KEY, Gait
from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.loading import Loading
from gamemcp_bevy.engine.view.scene import Feature, Node, Scene
from gamemcp_bevy.engine.view.shot import CLIP_SECONDS_KEY
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.components.models import KeptFile, Model, Playing

_Mix = dict[int, tuple[float, float]]
"""The weight and the time of clips, by their number."""

_RESTING_WEIGHT = 1e-4
"""Bevy weighs only the clips that move a joint, so this pose is all for the others and nothing for the rest."""


@dataclass
class _Loaded:
    loading: Loading
    scenes: list[Any] = field(default_factory=list)
    graph: Any = None
    graph_nodes: list[Any] = field(default_factory=list)
    repainted: WeakValueDictionary[tuple[int, Material], "_Paint"] = field(default_factory=WeakValueDictionary)


@dataclass
class _Paint:
    handle: Any


@dataclass
class _Shown:
    file: KeptFile
    loaded: _Loaded
    node: Node
    root: Entity | None = None
    meshes: list[tuple[Entity, Any]] = field(default_factory=list)
    """Each with the file's own material."""
    paint: Material | None = None
    paints: list[_Paint] = field(default_factory=list)
    player: Entity | None = None
    playing: Playing | None = None
    started: float = 0.0
    mix: _Mix | None = None


class Models(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._files: WeakValueDictionary[str, _Loaded] = WeakValueDictionary()
        self._shown: dict[str, _Shown] = {}
        self._unfinished: set[str] = set()
        self._animated: set[str] = set()
        self._seconds = 0.0

    def entity_changed(self, node: Node) -> None:
        model, name = node.entity.get(Model), node.entity.name
        file, shown = model.file if model else None, self._shown.get(name)
        if shown and shown.file != file:
            self.entity_removed(node)
        if file is None:
            return
        if name not in self._shown:
            loaded = shown.loaded if shown and shown.file.asset == file.asset else self._load(file.asset)
            self._shown[name] = _Shown(file, loaded, node)
        shown = self._shown[name]
        if (playing := resting_clips(node.entity)) != shown.playing:
            shown.playing, shown.started = playing, self._seconds
        self._unfinished.add(name)

    def entity_removed(self, node: Node) -> None:
        if (shown := self._shown.pop(node.entity.name, None)) and shown.root is not None:
            self.scene.despawn(shown.root)
        self._unfinished.discard(node.entity.name)
        self._animated.discard(node.entity.name)

    def update(self, frame: Frame) -> None:
        self._seconds = frame.extras.get(SECONDS_KEY, 0.0)
        self._unfinished = {name for name in self._unfinished if not self._finish(self._shown[name])}
        gaits = frame.extras.get(GAITS_KEY, {})
        for name in self._animated:
            shown = self._shown[name]
            self._pose(shown, _mix(shown, gaits.get(name), self._seconds, frame.extras.get(CLIP_SECONDS_KEY)))

    def is_ready(self) -> bool:
        return not self._unfinished

    def _load(self, asset: str) -> _Loaded:
        loaded, assets = self._files.get(asset), self.scene.world.assets
        if loaded is None:
            loading = Loading(
                "glb", lambda: drawn_file(assets.read(asset)), lambda server, path: server.load(path, Gltf)
            )
            loaded = self._files[asset] = _Loaded(loading)
        return loaded

    def _finish(self, shown: _Shown) -> bool:
        """Take the next step towards showing it as its entity is. Bevy spawns a scene a frame after it is asked to."""
        ecs, loaded = self.scene.ecs, shown.loaded
        if not loaded.loading.is_settled(ecs):
            return False
        if loaded.loading.handle is not None and not loaded.scenes:
            loaded.scenes = ecs.resource(Assets[Gltf]).get(loaded.loading.handle).scenes  # type: ignore[union-attr]
        if shown.file.scene >= len(loaded.scenes):
            reason = loaded.loading.failure or "its file lacks that scene"
            self.scene.view.emit("error", f"{shown.node.entity.name!r} cannot be drawn: {reason}.")
            return True
        if shown.root is None:
            scene, placed = SceneRoot(loaded.scenes[shown.file.scene]), convert.transform(shown.file.placement)
            shown.root = self.scene.spawn(scene, placed, Visibility.HIDDEN, parent=shown.node.id)
        if not shown.meshes:
            self._adopt(shown, shown.root)
        if shown.meshes and (paint := shown.node.entity.get(Material)) != shown.paint:
            self._repaint(shown, paint)
        return bool(shown.meshes)

    def _adopt(self, shown: _Shown, root: Entity) -> None:
        ecs, family = self.scene.ecs, [root]
        for entity in family:
            if (children := ecs.get(entity, Children)) is not None:
                family += children.entities()
            if (material := ecs.get(entity, MeshMaterial3d)) is not None:
                shown.meshes.append((entity, material.handle()))
                # Bevy would cull a mesh by where it lies before any joint has moved it.
                ecs.entity(entity).insert(RenderLayers.layer(self.scene.layer), NoFrustumCulling())
            if shown.file.clips and shown.player is None and ecs.get(entity, AnimationPlayer) is not None:
                shown.player = entity
                ecs.entity(entity).insert(AnimationGraphHandle(self._graph(shown)))
                self._animated.add(shown.node.entity.name)
        if shown.meshes:
            ecs.entity(root).insert(Visibility.INHERITED)

    def _graph(self, shown: _Shown) -> Any:
        loaded, ecs = shown.loaded, self.scene.ecs
        if loaded.graph is None:
            graph, server = AnimationGraph(), ecs.resource(AssetServer)
            for number in range(len(shown.file.clips) + 1):
                clip = server.load(f"{loaded.loading.path}#Animation{number}", AnimationClip)
                loaded.graph_nodes.append(graph.add_clip(clip, 1.0, graph.root))
            loaded.graph = ecs.resource(Assets[AnimationGraph]).add(graph)
        return loaded.graph

    def _repaint(self, shown: _Shown, paint: Material | None) -> None:
        materials = self.scene.ecs.resource(Assets[StandardMaterial])
        shown.paint, shown.paints = paint, []
        for entity, handle in shown.meshes:
            if paint is not None:
                made = shown.loaded.repainted.get((handle.id(), paint))
                if made is None:
                    changed = convert.repainted(materials.get(handle), paint)
                    made = shown.loaded.repainted[handle.id(), paint] = _Paint(materials.add(changed))
                shown.paints.append(made)
            self.scene.ecs.entity(entity).insert(MeshMaterial3d(shown.paints[-1].handle if paint else handle))

    def _pose(self, shown: _Shown, mix: _Mix) -> None:
        """Bevy's clock is never used, so that a picture shows exactly the moment that was asked for."""
        if mix == shown.mix or shown.player is None:
            return
        shown.mix, player = mix, self.scene.ecs.get_mut(shown.player, AnimationPlayer)
        assert player is not None
        player.stop_all()
        for number, (weight, seconds) in {len(shown.file.clips): (_RESTING_WEIGHT, 0.0), **mix}.items():
            clip = player.play(shown.loaded.graph_nodes[number])
            clip.set_weight(weight)
            clip.set_seek_time(seconds)
            clip.pause()


def _mix(shown: _Shown, gait: Gait | None, now: float, asked_time: float | None) -> _Mix:
    clips, playing, movements = shown.file.clips, shown.playing, movement_clips(shown.file.clips)
    weights: defaultdict[str, float] = defaultdict(float)
    times: dict[str, tuple[float, bool]] = {}
    for movement, share in gait.shares.items() if gait else [("idle", 1.0)]:
        if gait and movement != "idle" and (name := movements.get(movement)):
            weights[name] += share
            times[name] = (gait.air_seconds, False) if movement == "jump" else (gait.seconds, True)
        elif playing:
            elapsed = playing.speed * (gait.seconds if gait and playing.loop else max(now - shown.started, 0))
            for name in playing.clips:
                weights[name] += share
                times[name] = (elapsed, playing.loop)
    mix = {}
    for number, clip in enumerate(clips):
        if clip.name in weights:
            seconds, loops = times[clip.name]
            seconds = seconds if asked_time is None else asked_time
            wraps = loops and seconds > clip.seconds > 0
            mix[number] = (weights[clip.name], seconds % clip.seconds if wraps else min(seconds, clip.seconds))
    return mix
