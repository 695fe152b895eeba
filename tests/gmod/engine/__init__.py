"""A stand-in for Garry's Mod that runs the real addon on LuaJIT, one runtime per realm, in a process of its own.

Its behaviour follows the Garry's Mod wiki and issue tracker, traps included. It defines only functions that the game
has, each in the right realm, so the addon fails here on any other. `lua/strict.lua` checks that against the API list.
"""
