"""The home of the Datasette plugin. It registers no pages yet."""
