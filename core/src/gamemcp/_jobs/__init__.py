"""Jobs: calls in the background."""
