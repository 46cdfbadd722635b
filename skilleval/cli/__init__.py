"""The command line: it parses flags, calls `api`, and prints."""
