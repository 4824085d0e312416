"""Conformance checks for the authors of plugins."""
