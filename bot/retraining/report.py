"""Compares a candidate with the live model, and writes up where each goes wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bot.app import App
from bot.errors import Refusal
from bot.retraining import cards, examples, promotion, scores, text_models
from bot.retraining.examples import Example
from nlp.training.tagged import Opinion, Tagged

MISTAKES = 20

Pairs = Sequence[tuple[Any, Any]]


def evaluate(
    app: App, kind: str, files: Sequence[Path], candidate: str | None, folder: Path | None
) -> tuple[str, Path]:
    """Return the table of scores, and the report's file."""
    store, live = app.models.store, app.models.store.live(kind)
    version = promotion.known(store, kind, candidate or store.versions(kind)[-1])
    card = store.card(kind, version)
    trained_on = {*card["data"], *store.card(kind, live)["data"]}
    rows: list[Example] = []
    for source in [[file] for file in files] or [[]]:
        found = text_models.labelled(app, kind, source)
        seen = not source or cards.short_name(source[0]) in trained_on
        rows += examples.split(found)[1] if seen else found
    if not rows:
        raise Refusal("There are no held-out rows to score on. Name a labelled file.")

    name = f"{', '.join(map(cards.short_name, files)) or cards.CAMPUS} ({len(rows):,} rows)"
    outputs = {v: text_models.predict(app, kind, v, rows) for v in dict.fromkeys((version, live))}
    results = {v: text_models.score(kind, pairs) for v, pairs in outputs.items()}
    promotion.note_comparison(store, kind, version, name, results)

    table = cards.table({f"{v}{' (live)' * (v == live)}": each for v, each in results.items()})
    folder = folder or app.settings.data_dir / "reports" / f"{kind}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    sections = [f"# {kind} {version}\n\nOn {name}:\n\n{table}"]
    sections += [f"## Confusion of {v}\n\n{_confusion(kind, p)}" for v, p in outputs.items()]
    if kind == "stars":
        _plot_calibration(outputs, folder / "calibration.png")
        sections.append("## Calibration\n\n![Confidence against accuracy](calibration.png)\n")
    sections.append(f"## Worst mistakes of {version}\n\n{_mistakes(kind, rows, outputs[version])}")
    (folder / "report.md").write_text("\n".join(sections), encoding="utf-8")
    return table, folder / "report.md"


def _confusion(kind: str, pairs: Pairs) -> str:
    if kind == "tags":
        counts = Counter(pair for true, found in pairs for pair in _sentiments(true, found))
    else:
        counts = Counter((true, found.stars if kind == "stars" else found) for true, found in pairs)
    labels = sorted({label for pair in counts for label in pair})
    lines = [["true ↓ predicted →", *labels], ["---"] * (len(labels) + 1)]
    lines += [[true, *(str(counts[true, found]) for found in labels)] for true in labels]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _sentiments(true: Tagged, found: Tagged) -> list[tuple[str, str]]:
    theirs, ours = (
        {(t.target, t.opinion): t.sentiment for t in row.opinions} for row in (true, found)
    )
    return [(theirs.get(spans, "none"), ours.get(spans, "none")) for spans in theirs | ours]


def _mistakes(kind: str, rows: Sequence[Example], pairs: Pairs) -> str:
    def mistake(true: Any, found: Any) -> tuple[float, str]:
        if kind == "stars":
            return abs(true - found.expected) * (
                true != found.stars
            ), f"{true}, predicted {found.stars}"
        if kind == "intent":
            return true != found, f"{true}, predicted {found}"
        missed, extra = scores.missed(true, found), scores.missed(found, true)
        return len(missed + extra), f"missed {_named(true, missed)}; added {_named(true, extra)}"

    judged = [(*mistake(*pair), row.text) for row, pair in zip(rows, pairs, strict=True)]
    worst = [each for each in sorted(judged, reverse=True)[:MISTAKES] if each[0]]
    return "".join(f"- {what}\n\n      {' '.join(text.split())[:400]}\n" for _, what, text in worst)


def _named(row: Tagged, tags: Sequence[Opinion]) -> str:
    words = (
        f"{row.text[slice(*t.opinion)]} {row.text[slice(*t.target)]} ({t.sentiment})" for t in tags
    )
    return ", ".join(words) or "nothing"


def _plot_calibration(outputs: Mapping[str, Pairs], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((5, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey", label="perfect")
    for version, pairs in outputs.items():
        claimed, right, _ = zip(*scores.calibration(pairs), strict=True)
        axes.plot(claimed, right, "o-", label=version)
    axes.set(xlabel="Confidence", ylabel="Accuracy")
    axes.legend()
    figure.savefig(file)
