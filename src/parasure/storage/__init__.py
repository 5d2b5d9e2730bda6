"""Local paths and fsspec URLs, used alike."""
