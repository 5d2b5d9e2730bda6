"""Dividing a corpus into splits that share no sentence, and adding irrelevant pairs."""
