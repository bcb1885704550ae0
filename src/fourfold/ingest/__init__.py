"""From arrays, frames and files to a validated tally."""
