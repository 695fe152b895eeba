"""Winning a world with no script: finding the order of keys, doors and switches by playing it."""
