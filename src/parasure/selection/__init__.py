"""Selecting scored rows with a bounded share of mistakes."""
