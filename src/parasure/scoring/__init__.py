"""Scoring pairs, in memory with `Scorer` or from files with the resumable bulk job."""
