"""The flags of each command. A file here is found by itself, and its name is the command's."""
