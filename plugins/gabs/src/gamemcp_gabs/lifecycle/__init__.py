"""Starting, watching, attaching to and stopping one game."""
