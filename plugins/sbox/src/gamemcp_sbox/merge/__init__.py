"""Three-way merging of scenes and prefabs."""
