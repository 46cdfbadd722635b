"""Flags in, a library call, errors to messages and exit codes."""
