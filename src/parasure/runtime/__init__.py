"""Finding, loading and running a model bundle. Only a GPU back end needs torch."""
