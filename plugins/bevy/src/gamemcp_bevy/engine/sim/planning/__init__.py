"""Finding a way for the player, with its real jump: over islands of walkable ground, moving platforms and portals."""
