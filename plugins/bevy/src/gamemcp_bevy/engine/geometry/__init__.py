"""Meshes, transforms, bounds and lighting, in numpy and for no engine in particular."""

from gamemcp_bevy.shared.discovery import import_modules

import_modules("gamemcp_bevy.engine.geometry.drawables")
