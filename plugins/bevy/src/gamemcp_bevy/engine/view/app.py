"""The Bevy app, with a window or without.

pybevy reads a system's parameters from its annotations and caches them by the function's address,
so systems are module-level functions, which are never freed, with annotations that are not strings.
"""

from pybevy._internal.render_readback import ImageCopyPlugin  # type: ignore[attr-defined]
from pybevy.app import App, AppExit, DefaultPlugins, Stage
from pybevy.decorators import entrypoint
from pybevy.ecs import Entity, MessageReader, MessageWriter, Query, With, World
from pybevy.input import MouseWheel
from pybevy.render import RenderPlugin
from pybevy.window import ExitCondition, PrimaryWindow, Window, WindowPlugin, WindowResolution
from pybevy.winit import UpdateMode, WinitPlugin, WinitSettings

from gamemcp_bevy.engine.view.scene import Feature
from gamemcp_bevy.engine.view.studio import Studio
from gamemcp_bevy.engine.view.view import View
from gamemcp_bevy.engine.view.window import LiveWindow
from gamemcp_bevy.shared.discovery import import_modules

WINDOW_TITLE = "game-mcp"

_studio: Studio


def run_window(view: View) -> None:
    """Return when the window is closed. winit allows this once in a process."""
    window = Window(title=WINDOW_TITLE, resolution=WindowResolution(1024, 640))
    app = _build(view, WindowPlugin(primary_window=window, exit_condition=ExitCondition.OnPrimaryClosed))
    app.add_systems(Stage.Startup, _find_window)
    app.add_systems(Stage.PreUpdate, _read_wheel)
    app.add_systems(Stage.Last, _exit_on_failure)
    app.run()
    if _studio.failure is not None:
        raise _studio.failure


def run_headless(view: View) -> None:
    """Update only while a picture is wanted. Ends only by raising."""
    app = _build(view, None)
    app.initialize()
    while _studio.failure is None:
        view.wait_for_request()
        app.update()
    raise _studio.failure


def _build(view: View, window: WindowPlugin | None) -> App:
    global _studio
    import_modules("gamemcp_bevy.engine.view.features")
    _studio = Studio(view)
    # Nothing tells us when a shader is ready, and until then its meshes are silently left out.
    plugins = DefaultPlugins().set(RenderPlugin(synchronous_pipeline_compilation=True))
    plugins = plugins.set(window or WindowPlugin(primary_window=None, exit_condition=ExitCondition.DontExit))
    if window is None:
        plugins = plugins.disable(WinitPlugin)
    else:
        # Pictures are taken while the window is in the background, so it must keep ticking there.
        plugins = plugins.set(
            WinitPlugin(WinitSettings(UpdateMode.continuous(), UpdateMode.reactive_low_power(1 / 30)))
        )

    @entrypoint
    def configure(app: App) -> App:
        app.add_plugins(plugins).add_plugins(ImageCopyPlugin()).add_systems(Stage.Update, _tick)
        for feature in Feature.kinds:
            feature.install(app)
        return app

    app: App = configure()
    view.renderer_started = True
    return app


def _find_window(windows: Query[Entity, With[PrimaryWindow]]) -> None:
    for window in windows:
        _studio.window = LiveWindow(window)  # type: ignore[arg-type]


def _read_wheel(turns: MessageReader[MouseWheel]) -> None:
    # pybevy does not hand out the resource in which Bevy adds these up.
    for turn in turns:
        if _studio.window is not None:
            _studio.window.scroll(turn)


def _tick(ecs: World) -> None:
    # With a window, pybevy would print an exception and carry on with a half-updated scene.
    if _studio.failure is None:
        try:
            _studio.tick(ecs)
        except BaseException as error:
            _studio.failure = error


def _exit_on_failure(exits: MessageWriter[AppExit]) -> None:
    if _studio.failure is not None:
        exits.write(AppExit.SUCCESS)
