"""Whatever has a model write or rate skills and cases."""
