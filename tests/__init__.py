"""The tests of navc, with their trace generator and benchmarks."""
