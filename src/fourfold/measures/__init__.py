"""The metrics: their registry, formulas and averages."""
