"""Markdown tables."""


def markdown(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join([f"### {title}", "", *("| " + " | ".join(map(str, line)) + " |" for line in lines), ""])


def percent(share, missed=False):
    """Bold marks a figure that misses its target."""
    return f"**{100 * share:.1f}**" if missed else f"{100 * share:.1f}"
