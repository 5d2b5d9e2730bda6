"""From raw corpora to the four splits."""
