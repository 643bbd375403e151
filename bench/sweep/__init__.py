"""Times every function on small and large inputs beside NumPy, SciPy and CuPy, and checks the results."""
