"""Test problems, repeated runs and their statistics."""
