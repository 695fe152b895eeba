"""Meshes, transforms, bounds and lighting, in numpy and for no engine in particular."""

from gamemcp_bevy.discovery import import_modules

import_modules("gamemcp_bevy.geometry.drawables")
