"""HabNet itself: its layers, the fused kernels and their plain equations."""
