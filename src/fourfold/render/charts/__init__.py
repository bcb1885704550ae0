"""Charts. `shapes` says what a chart holds; `drawing` puts it on Matplotlib axes, and the page in HTML."""
