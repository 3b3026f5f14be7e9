"""Charts of a clustering's metrics against their chance levels, and of its mutual information."""

import math
from collections.abc import Mapping

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart

CHARTED_METRICS = {
    "ari": "ARI",
    "ami": "AMI",
    "nmi": "NMI",
    "homogeneity": "Homogeneity",
    "completeness": "Completeness",
    "rand": "Rand index",
    "purity": "Purity",
}


def shuffled_chart(values: Mapping[str, float], shuffled: Mapping[str, float], colour: str) -> Chart:
    keys = [key for key in CHARTED_METRICS if not math.isnan(values[key])]
    positions = list(range(len(keys)))
    observed, chance = [values[key] for key in keys], [shuffled[key] for key in keys]
    tooltip = "%{x:.3f}<extra></extra>"
    ring = {"size": 10, "color": theme.PAGE, "line": {"color": theme.MUTED, "width": 2}}
    dot, link = {"size": 12, "color": colour}, theme.faded(colour, 0.35)
    data = [
        *(
            theme.line(ends, [y, y], link, width=4)
            for y, *ends in zip(positions, chance, observed, strict=True)
        ),
        theme.trace(chance, positions, "markers", marker=ring, name="Shuffled labels", hovertemplate=tooltip),
        theme.trace(observed, positions, "markers", marker=dot, name="This model", hovertemplate=tooltip),
    ]
    ticks = {"tickvals": positions, "ticktext": [CHARTED_METRICS[key] for key in keys], "automargin": True}
    layout = theme.layout(
        theme.unit_axis("Score", range=[min(0, *observed) - 0.04, 1.04]),
        theme.bare_axis(len(keys) - 0.5, -0.5, tickfont={"size": 13, "color": theme.INK}, **ticks),
        legend=True,
    )
    caption = "Rings show the chance level. ARI and AMI are adjusted for chance, so theirs is 0."
    return Chart("Comparison with shuffled labels", caption, data, layout, 290)


def information_chart(values: Mapping[str, float], colour: str) -> Chart:
    """Draw the two entropies as bars whose overlap is the mutual information."""
    classes, clusters, mi = values["entropy_true"], values["entropy_predicted"], values["mi"]
    start = classes - mi
    end = start + clusters or 1.0
    bars = (
        (f"Classes: {formatting.number(classes)}", 0, classes, theme.TN),
        (f"MI: {formatting.number(mi)}", start, classes, theme.GOOD),
        (f"Clusters: {formatting.number(clusters)}", start, start + clusters, colour),
    )
    data = [
        *(
            theme.box(left, right, y - 0.4, y + 0.4, theme.faded(fill, 0.6))
            for y, (_, left, right, fill) in enumerate(bars)
        ),
        *(theme.reference_line([x, x], [-0.4, 2.4]) for x in (start, classes)),
    ]
    ticks = {
        "tickvals": [0, 1, 2],
        "ticktext": [bar[0] for bar in bars],
        "ticklabelstandoff": 6,
        "automargin": True,
    }
    layout = theme.layout(
        theme.axis("Entropy (nats)", range=[0, 1.02 * end], showgrid=False),
        theme.bare_axis(2.5, -0.5, tickfont={"size": 13, "color": theme.INK}, **ticks),
    )
    caption = "NMI is the mutual information (MI) divided by the arithmetic mean of the two entropies."
    return Chart(
        "Entropy and mutual information",
        caption,
        data,
        layout,
        160,
        export_columns={
            "Quantity": ["Classes", "Mutual information", "Clusters"],
            "Nats": [classes, mi, clusters],
        },
    )
