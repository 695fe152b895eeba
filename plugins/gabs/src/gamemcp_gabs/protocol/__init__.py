"""The client's side of GABP."""
