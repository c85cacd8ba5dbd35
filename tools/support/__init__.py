"""Test data and process helpers that tests, benchmarks and tools share."""
