"""Save files, Workshop mods and Saved Objects. All of this is slow or reads the disk, so use it in a thread."""
