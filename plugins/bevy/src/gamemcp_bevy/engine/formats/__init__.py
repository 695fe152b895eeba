"""Files that worlds are read from and written to: saves, glTF, LocalGPT's RON, and HTML."""
