"""Regression models, each with its fast cross-validation."""
