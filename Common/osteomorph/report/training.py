"""The report of a training: the model's card, and how it did on cases that it had not seen."""

import numpy as np
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from osteomorph.core.colours import GREY, PALETTE
from osteomorph.core.result import Table
from osteomorph.learning.metrics import Evaluation
from osteomorph.learning.training import Curve, HeatMap, Training
from osteomorph.report.figures import Illustration
from osteomorph.report.page import render


def summary(training: Training) -> str:
    """The result in one sentence."""
    title, evaluation = next(iter(training.evaluations.items()))
    return f"{title}: accuracy {evaluation.accuracy().text()} on {len(evaluation.truth)} cases."


def training_page(training: Training) -> bytes:
    """The HTML page."""
    sections: list[tuple[list[Table], list[Illustration]]] = [([_card(training)], [])]
    sections += [
        ([_figures(title, one)], [_confusion_and_roc(one)]) for title, one in training.evaluations.items()
    ]
    pictures = [_curve(curve) for curve in training.curves]
    sections.append(
        (training.tables, pictures + ([_heat_map(training.heat_map)] if training.heat_map else []))
    )
    if training.left_out:
        rows = [[str(line), cause] for line, cause in training.left_out.items()]
        sections.append(([Table("Cases left out", ["Line of the table", "Cause"], rows)], []))
    left_out = [f"{len(training.left_out)} more cases were left out: see the end."] * bool(training.left_out)
    return render(
        "training.html",
        title=training.model.card.title,
        answer=[summary(training), "Brackets hold 95% confidence intervals.", *left_out, *training.notes],
        sections=[(tables, [picture.embedded() for picture in shown]) for tables, shown in sections],
    )


def _card(training: Training) -> Table:
    card = training.model.card
    rows = [
        ["Version", f"{training.model.version}, by OsteoMorph {card.product_version}"],
        ["Method", card.method],
        ["Data", card.data + ". It judges no patient." * card.phantom],
        ["Makers", card.makers],
        ["Terms", card.terms],
        ["Patients", ", ".join(f"{name} {count}" for name, count in card.cases.items())],
        ["Limits", " ".join(card.limits)],
    ]
    return Table("Model card", [], [row for row in rows if row[1]])


def _figures(title: str, evaluation: Evaluation) -> Table:
    rows = [
        [
            name,
            str(np.sum(evaluation.truth == at)),
            evaluation.recall(at).text(),
            evaluation.auc(at).text(".2f"),
        ]
        for at, name in enumerate(evaluation.classes)
        if at in evaluation.truth
    ]
    rows.append(["all", str(len(evaluation.truth)), evaluation.accuracy().text(), ""])
    return Table(title, ["Class", "Cases", "Right", "Area under the ROC curve"], rows)


def _plain(text: str) -> str:
    """A user's label, which Matplotlib must not read as mathematics or hide from a legend."""
    return " " + text[:24].replace("$", r"\$")


def _confusion_and_roc(evaluation: Evaluation) -> Illustration:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    matrix, roc = figure.subplots(1, 2)
    counts, names = evaluation.confusion(), [_plain(name) for name in evaluation.classes]
    counts = counts if counts[:, -1].any() else counts[:, :-1]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    matrix.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        matrix.text(column, row, str(count), ha="center", va="center", color=colour)
    matrix.set_xticks(
        range(counts.shape[1]), [*names, "no class"][: counts.shape[1]], rotation=30, ha="right"
    )
    matrix.set_yticks(range(len(names)), names)
    matrix.set(xlabel="Predicted", ylabel="True")
    roc.plot([0, 1], [0, 1], ":", color=GREY)
    for at in np.unique(evaluation.truth):
        roc.plot(*evaluation.roc(at), label=names[at], color=PALETTE[at % len(PALETTE)])
    roc.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect=1)
    roc.legend(loc="lower right", frameon=False)
    return Illustration("The confusion matrix, and the ROC curve of each class against the rest.", figure)


def _curve(curve: Curve) -> Illustration:
    figure = Figure(figsize=(8, 3), layout="constrained")
    axes = figure.subplots()
    axes.set_prop_cycle(color=PALETTE)
    for name, (x, y) in curve.lines.items():
        axes.plot(x, y, label=name)
    axes.set(xlabel=curve.x_label, ylabel=curve.y_label)
    if len(curve.lines) > 1:
        axes.legend(frameon=False)
    return Illustration(curve.title, figure)


def _heat_map(heat_map: HeatMap) -> Illustration:
    figure = Figure(figsize=(10, 3 + min(12, 0.2 * len(heat_map.features))), layout="constrained")
    axes = figure.subplot_mosaic(".a;.b;cd", width_ratios=[1, 7], height_ratios=[1, 0.2, 5])

    def order(rows: np.ndarray, key: str, side: str) -> list[int]:
        axes[key].axis("off")
        if len(rows) < 2:
            return [0]
        tree = hierarchy.linkage(rows, "complete")
        return hierarchy.dendrogram(tree, ax=axes[key], orientation=side, link_color_func=lambda _: "0.3")[
            "leaves"
        ]

    cases, features = order(heat_map.values, "a", "top"), order(heat_map.values.T, "c", "left")
    shown = heat_map.values[cases][:, features].T
    image = axes["d"].imshow(shown, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto", origin="lower")
    axes["d"].set_yticks(range(len(features)), [heat_map.features[at] for at in features], fontsize=8)
    axes["d"].yaxis.tick_right()
    axes["d"].set_xticks([])
    labels = np.array(heat_map.labels)[cases]
    for at, name in enumerate(np.unique(labels)):
        axes["b"].bar(
            np.flatnonzero(labels == name), 1, 1, color=PALETTE[at % len(PALETTE)], label=_plain(name)
        )
    axes["b"].set(xlim=(-0.5, len(labels) - 0.5), ylim=(0, 1))
    axes["b"].axis("off")
    figure.legend(loc="outside upper center", ncols=6, frameon=False)
    figure.colorbar(image, ax=axes["d"], location="bottom", shrink=0.4, label="Standard deviations")
    return Illustration(
        "The selected features (rows) of each case (columns), clustered by complete linkage.", figure
    )
