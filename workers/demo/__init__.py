"""A simulated venue, for the demo and the benchmarks."""
