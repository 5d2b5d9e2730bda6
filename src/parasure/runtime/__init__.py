"""Tokenising, batching, inference and the model bundle. Imports no training stack."""
