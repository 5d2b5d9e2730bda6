"""One reader for each input format. `tables.reading` chooses among them."""
