"""From a config entry to a running process."""
