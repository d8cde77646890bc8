"""Generates listening studies with known effects, for benchmarks and tests."""
