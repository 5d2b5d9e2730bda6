"""From pairs to result rows."""
