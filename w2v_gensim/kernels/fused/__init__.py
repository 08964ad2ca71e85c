"""The fused CPU implementation of the training step, in Numba."""
