"""Read logs of real use: Claude Code's, Codex's, and JSON Lines of chat messages."""
