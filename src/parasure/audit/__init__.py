"""Finding doubtful labels, and reading the corrections that a user makes."""
