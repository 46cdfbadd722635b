"""The environments in which a model acts step by step, and how their episodes are run."""
