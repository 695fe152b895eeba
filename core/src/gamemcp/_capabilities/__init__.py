"""Capabilities: what is granted, which paths may be read, written or replaced, and which values are secret."""
