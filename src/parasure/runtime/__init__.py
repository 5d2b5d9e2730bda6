"""Tokenising, batching, inference and the model bundle. Only a GPU needs torch."""
