"""One module per thing that the view shows or plays. See `scene.Feature`."""
