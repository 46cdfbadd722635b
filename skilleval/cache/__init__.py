"""The store of model replies."""
