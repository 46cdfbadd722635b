"""Schedule trials and store them."""
