"""Figures, the HTML report and MLflow."""
