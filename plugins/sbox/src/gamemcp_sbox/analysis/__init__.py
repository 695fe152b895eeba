"""A whole project, read from its files: what refers to what."""
