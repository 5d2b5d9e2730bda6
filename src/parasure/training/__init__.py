"""Fine-tuning and export. Imports neither DVC, Prefect, MLflow nor polars."""
