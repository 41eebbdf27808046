"""The part of the build that makes driver scores."""
