"""The tables of counts: building, merging and saving them."""
