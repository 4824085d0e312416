"""Conformance checks for plugin authors. The built-in components pass the same ones."""

from heurika.testing.checking import CheckWarning, check_optimizer, check_surrogate
from heurika.testing.findings import Finding

__all__ = ["CheckWarning", "Finding", "check_optimizer", "check_surrogate"]
