"""The kernels as users of Numba, JAX, NumPy and Halide would write them."""
