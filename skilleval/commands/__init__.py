"""One folder for each command: how it runs, its result record and its page."""
