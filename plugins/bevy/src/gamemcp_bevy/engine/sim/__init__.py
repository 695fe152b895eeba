"""Play: what happens in a world over time, without changing the document."""
