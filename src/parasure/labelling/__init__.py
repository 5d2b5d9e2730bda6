"""Sheets for people to label, and reading what they wrote."""
