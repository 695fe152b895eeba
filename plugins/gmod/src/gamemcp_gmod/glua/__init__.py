"""Reading an addon's Lua without running it: which names it uses and which files it includes, and in which realms."""
