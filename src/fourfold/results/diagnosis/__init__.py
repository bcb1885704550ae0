"""Searching the other columns for segments where a model is weak."""
