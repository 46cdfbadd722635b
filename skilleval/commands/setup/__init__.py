"""The `setup` command."""
