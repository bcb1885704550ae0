"""fourfold evaluates classifiers."""
