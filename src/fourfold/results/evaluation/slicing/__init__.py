"""What is found by setting slices against each other: gaps, a reference, and the course of time."""
