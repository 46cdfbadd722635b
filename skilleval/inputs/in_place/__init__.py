"""Change the cases of a suite in their file, and leave all other bytes as they are."""
