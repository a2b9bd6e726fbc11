"""Polynomial boundaries and regressions."""
