"""Array primitives for NumPy, Arrow and SciPy, which know nothing of files or labels."""
