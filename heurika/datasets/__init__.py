"""Bundled tables, users' tables, and descriptors from formulas."""
