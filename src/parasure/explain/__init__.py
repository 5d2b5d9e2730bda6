"""Saying why a pair got its label, in its own words."""
