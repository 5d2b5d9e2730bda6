"""Finding the related pairs in a list of texts, and its duplicates."""
