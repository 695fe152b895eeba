"""GABS's config.json: its shape, its rules, reading it and editing it."""
