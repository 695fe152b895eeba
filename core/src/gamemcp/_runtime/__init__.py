"""The dispatcher, and the wiring of the parts beneath it."""
