"""Measurements beside peers. ``python -m benchmarks NAME`` runs one; see ``harness``."""
