"""Transport: the link between the server and a running game."""
