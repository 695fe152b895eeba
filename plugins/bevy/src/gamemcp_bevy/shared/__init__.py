"""What the server and the engine both import. It loads with every server, so nothing heavy belongs here."""
