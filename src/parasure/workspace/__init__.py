"""The folder that a pipeline runs in: making it, and keeping it in step with the package."""
