"""Steps with expectations: sent in one call as a batch, or kept in a file as a scenario."""
