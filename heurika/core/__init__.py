"""Spaces, the three interfaces, the search loop and its result."""
