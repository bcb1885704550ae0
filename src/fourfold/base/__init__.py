"""What every layer shares: errors, notes, array types and plumbing."""
