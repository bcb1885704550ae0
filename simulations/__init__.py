"""Seeded simulations of how often intervals cover, thresholds hold and tests raise a false alarm."""
