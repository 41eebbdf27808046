"""Builds a release: reads public data, trains once, and writes what queries read."""
