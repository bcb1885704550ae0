"""Results as text, Markdown, CSV, charts and HTML."""
