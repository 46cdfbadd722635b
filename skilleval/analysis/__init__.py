"""Trials to a report. Pure: no I/O, no model."""
