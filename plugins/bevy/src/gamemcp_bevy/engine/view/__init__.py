"""Draws worlds with Bevy. `view.view`, `view.shot` and `view.orbit` work without pybevy; the rest import it."""
