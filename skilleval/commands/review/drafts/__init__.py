"""`review --drafts`, which goes through the cases that a model wrote."""
