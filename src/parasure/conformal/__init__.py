"""Conformal p-values, sets and criteria. NumPy arrays in and out."""
