"""Uncertainty: intervals, resampling and paired tests."""
