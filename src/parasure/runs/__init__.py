"""Listing and comparing recorded runs."""
