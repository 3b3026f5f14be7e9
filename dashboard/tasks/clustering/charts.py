"""A clustering's scores beside those of shuffled labels, and the information that it shares."""

import math
from collections.abc import Mapping

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart

SCORES = {
    "ari": "ARI",
    "ami": "AMI",
    "nmi": "NMI",
    "homogeneity": "Homogeneity",
    "completeness": "Completeness",
    "rand": "Rand index",
    "purity": "Purity",
}


def shuffled_chart(found: Mapping[str, float], shuffled: Mapping[str, float], colour: str) -> Chart:
    keys = [key for key in SCORES if not math.isnan(found[key])]
    places = list(range(len(keys)))
    ours, chance = [found[key] for key in keys], [shuffled[key] for key in keys]
    tip = "%{x:.3f}<extra></extra>"
    ring = {"size": 10, "color": theme.PAGE, "line": {"color": theme.MUTED, "width": 2}}
    dot, link = {"size": 12, "color": colour}, theme.faded(colour, 0.35)
    data = [
        *(theme.line(ends, [y, y], link, width=4) for y, *ends in zip(places, chance, ours, strict=True)),
        theme.trace(chance, places, "markers", marker=ring, name="Shuffled labels", hovertemplate=tip),
        theme.trace(ours, places, "markers", marker=dot, name="This model", hovertemplate=tip),
    ]
    names = {"tickvals": places, "ticktext": [SCORES[key] for key in keys], "automargin": True}
    layout = theme.layout(
        theme.unit_axis("Score", range=[min(0, *ours) - 0.04, 1.04]),
        theme.bare_axis(len(keys) - 0.5, -0.5, tickfont={"size": 13, "color": theme.INK}, **names),
        legend=True,
    )
    caption = "Only the distance from the ring is skill. ARI and AMI are adjusted so that chance is 0."
    return Chart("What shuffled labels would score", caption, data, layout, 290)


def information_chart(found: Mapping[str, float], colour: str) -> Chart:
    """The two entropies as bars that overlap by the mutual information."""
    classes, clusters, shared = found["entropy_true"], found["entropy_predicted"], found["mi"]
    start = classes - shared
    end = start + clusters or 1.0
    bars = (
        (f"Classes: {formatting.number(classes)}", 0, classes, theme.TN),
        (f"Shared (MI): {formatting.number(shared)}", start, classes, theme.GOOD),
        (f"Clusters: {formatting.number(clusters)}", start, start + clusters, colour),
    )
    data = [
        *(
            theme.box(left, right, y - 0.4, y + 0.4, theme.faded(fill, 0.6))
            for y, (_, left, right, fill) in enumerate(bars)
        ),
        *(theme.guide([x, x], [-0.4, 2.4]) for x in (start, classes)),
    ]
    names = {
        "tickvals": [0, 1, 2],
        "ticktext": [bar[0] for bar in bars],
        "ticklabelstandoff": 6,
        "automargin": True,
    }
    layout = theme.layout(
        theme.axis("Entropy, in nats", range=[0, 1.02 * end], showgrid=False),
        theme.bare_axis(2.5, -0.5, tickfont={"size": 13, "color": theme.INK}, **names),
    )
    caption = "NMI is the shared part over the mean of the other two bars."
    return Chart(
        "Shared information",
        caption,
        data,
        layout,
        160,
        numbers={"Entropy of": ["Classes", "Shared (MI)", "Clusters"], "Nats": [classes, shared, clusters]},
    )
