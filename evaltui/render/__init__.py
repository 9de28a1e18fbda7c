"""A document, and its layout for a terminal, Markdown and HTML."""
