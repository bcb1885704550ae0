"""What the paragraph on methods calls a user's model or splitter."""

LONGEST_DESCRIPTION = 300


def described(thing: object) -> str:
    """With the settings that scikit-learn's own objects print. Others may print weights or an address."""
    is_known = any(kind.__module__.startswith("sklearn.") for kind in type(thing).__mro__)
    text = " ".join(repr(thing).split()) if is_known else ""
    return text if 0 < len(text) <= LONGEST_DESCRIPTION and " at 0x" not in text else type(thing).__name__
