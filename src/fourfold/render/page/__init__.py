"""Results as HTML: a report in one file, and tables for notebooks."""
