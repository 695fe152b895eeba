"""Saved .scene and .prefab files, read with no editor."""
