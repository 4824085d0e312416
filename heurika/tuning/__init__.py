"""Cross-validation as an objective, and the studies that are built on it."""
