"""The fields of play that a tool's arguments and its stored component share. Add only fields with defaults."""
