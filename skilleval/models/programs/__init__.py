"""Agent programs behind the Model protocol. One call is one whole run of the program."""
