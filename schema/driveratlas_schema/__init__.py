"""What a release is: its files, tables, terms and coordinates."""
