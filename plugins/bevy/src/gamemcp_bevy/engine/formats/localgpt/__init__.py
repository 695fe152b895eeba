"""Worlds saved by LocalGPT, which are read and never written."""
