"""Carry out one trial."""
