"""The `driveratlas` command. A command parses, calls and prints."""
