"""The HTML page and its charts. Nothing imports matplotlib until a chart is wanted."""
