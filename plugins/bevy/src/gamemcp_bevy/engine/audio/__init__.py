"""Synthesis and mixing, in numpy and for no sound device in particular."""
