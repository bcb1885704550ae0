"""How many rows to label, and which."""
