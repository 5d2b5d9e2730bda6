"""Registering bundles in MLflow, and choosing the champion."""
