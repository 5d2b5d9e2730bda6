"""Conformal p-values, sets, criteria, selection and drift. NumPy arrays in and out."""
