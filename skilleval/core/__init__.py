"""The shared records, errors and Protocols. Standard library only."""
