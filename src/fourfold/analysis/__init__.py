"""Evaluations, comparisons, threshold choice, requirements and notes."""
