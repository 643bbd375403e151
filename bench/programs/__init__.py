"""Runs NPBench's programs with only their import changed, checks them against NumPy, and times them."""
