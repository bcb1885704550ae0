"""A meter: batches in, as a training loop makes them, and an evaluation of them all out."""
