"""Reading numbers, units, dates and identifiers, and whether two of them agree."""
