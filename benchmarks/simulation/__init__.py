"""Simulated models for the calibration benchmark, which runs the shipped commands on them."""
