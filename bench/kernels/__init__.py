"""Times the example kernels beside Numba and hand-written CUDA or OpenMP, and checks the results."""
