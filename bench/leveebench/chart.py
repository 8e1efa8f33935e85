"""Results as a bar chart in SVG."""

from html import escape

WIDTH, LABELS, BARS, ROW, GAP, TOP = 760, 230, 480, 17, 14, 44


def bars(title: str, groups: dict[str, dict[str, float]], highlighted: str) -> str:
    """Draw each group's values as labelled bars, all on one scale that starts at zero."""
    scale = BARS / max(value for group in groups.values() for value in group.values())
    parts = [text(16, 26, title, 'font-size="15" font-weight="bold"')]
    y = TOP
    for name, group in groups.items():
        parts.append(text(16, y + 11, name, 'font-weight="bold"'))
        for label, value in group.items():
            colour = "#0b7285" if label == highlighted else "#b6c0c9"
            parts += [
                text(LABELS - 8, y + 11, label, 'text-anchor="end"'),
                f'<rect x="{LABELS}" y="{y}" width="{value * scale:.0f}" height="{ROW - 3}" fill="{colour}"/>',
                text(round(LABELS + value * scale + 5), y + 11, f"{value:.2f}", ""),
            ]
            y += ROW
        y += GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" font-family="sans-serif" '
            'font-size="12" fill="#1c2733">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def text(x: int, y: int, content: str, attributes: str) -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(content)}</text>'
