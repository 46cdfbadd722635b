"""The arms and the question of each command."""
