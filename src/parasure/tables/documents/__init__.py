"""Reading documents: text, Markdown, HTML, Word and PDF, each into Markdown."""
