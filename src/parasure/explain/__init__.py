"""Explanations of a pair's label, either quoted from the pair or written by a model."""
