"""Runs the installed scikit-learn's own tests against fourfold.metrics."""
