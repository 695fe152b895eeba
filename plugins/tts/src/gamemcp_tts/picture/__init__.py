"""A labelled picture of the table from above."""
