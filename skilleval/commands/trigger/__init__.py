"""The `trigger` command."""
