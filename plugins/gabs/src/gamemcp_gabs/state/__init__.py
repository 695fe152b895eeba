"""What servers share about a game, on disk."""
