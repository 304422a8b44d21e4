"""Shows results as tables, terminal text and HTML pages."""
