"""What runs in the engine process: it holds the world, answers commands, and runs the view."""
