"""Run an agent that the user wrote in Python, as one cached call for each trial."""
