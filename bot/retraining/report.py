"""Compares candidates with the live model, and writes up where each goes wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit
from typing import Any, TypeVar

from bot.app import App
from bot.errors import Refusal
from bot.retraining import cards, examples, promotion, scores, text_models
from bot.retraining.examples import Example
from bot.retraining.stress import stress_sets
from bot.services.models import Models
from nlp.training.tagged import Opinion, Tagged

MISTAKES = 20
TIMED = 100
_PLOTS = {
    "latency": "Accuracy against latency",
    "curves": "Validation accuracy during training",
    "calibration": "Confidence against accuracy",
}

T = TypeVar("T")
Pairs = Sequence[tuple[Any, Any]]


def evaluate(
    app: App,
    kind: str,
    files: Sequence[Path],
    candidates: Sequence[str] = (),
    folder: Path | None = None,
    stress_seed: int | None = None,
) -> tuple[str, Path]:
    """Return the table of scores, and the report's file. With no candidate, take the newest."""
    store, live = app.models.store, app.models.store.live(kind)
    chosen = [promotion.known(store, kind, v) for v in candidates or store.versions(kind)[-1:]]
    model_cards = {version: store.card(kind, version) for version in (*chosen, live)}
    rows = _unseen(
        app, kind, files, {name for card in model_cards.values() for name in card["data"]}
    )
    stressing = {} if stress_seed is None else stress_sets(rows, stress_seed)

    outputs, results = {}, {}
    for version in model_cards:
        models = text_models.candidate(app, kind, version)
        outputs[version] = text_models.predict(models, kind, rows)
        results[version] = text_models.score(kind, outputs[version])
        if kind == "stars":
            results[version] |= costs(models, store.folder(kind, version), rows)
            results[version] |= under_stress(models, stressing)
    name = f"{', '.join(map(cards.short_name, files)) or cards.CAMPUS} ({len(rows):,} rows)"
    for version in chosen:
        promotion.note_comparison(store, kind, version, name, results)

    def titled(by_version: Mapping[str, T]) -> dict[str, T]:
        return {
            " ".join(filter(None, (v, model_cards[v].get("preset"), "(live)" * (v == live)))): each
            for v, each in by_version.items()
        }

    table = cards.table(titled(results))
    folder = folder or app.settings.data_dir / "reports" / f"{kind}-{chosen[-1]}"
    folder.mkdir(parents=True, exist_ok=True)
    sections = [f"# {kind}\n\nOn {name}:\n\n{table}"]
    if kind == "stars":
        from bot.retraining import plots

        curves = {version: card.get("curve", []) for version, card in model_cards.items()}
        plots.accuracy_against_latency(titled(results), folder / "latency.png")
        plots.validation_curves(titled(curves), folder / "curves.png")
        plots.calibration(titled(outputs), folder / "calibration.png")
        sections += [f"![{says}]({file}.png)\n" for file, says in _PLOTS.items()]
    for model, pairs in titled(outputs).items():
        sections.append(f"## {model}\n\nConfusion:\n\n{_confusion(kind, pairs)}")
        sections.append(f"Worst mistakes:\n\n{_mistakes(kind, rows, pairs)}")
    (folder / "report.md").write_text("\n".join(sections), encoding="utf-8")
    return table, folder / "report.md"


def _unseen(app: App, kind: str, files: Sequence[Path], trained_on: set[str]) -> list[Example]:
    rows: list[Example] = []
    for source in [[file] for file in files] or [[]]:
        found = text_models.labelled(app, kind, source)
        seen = not source or cards.short_name(source[0]) in trained_on
        rows += examples.split(found)[1] if seen else found
    if not rows:
        raise Refusal("There are no held-out rows to score on. Name a labelled file.")
    return rows


def under_stress(models: Models, sets: Mapping[str, Sequence[Example]]) -> scores.Scores:
    """Return the accuracy on each set."""
    outputs = {name: text_models.predict(models, "stars", rows) for name, rows in sets.items()}
    return {name: scores.of_stars(pairs)["accuracy"] for name, pairs in outputs.items()}


def costs(models: Models, folder: Path, rows: Sequence[Example]) -> scores.Scores:
    """The median time to rate one review on one core, and the size of what a bot loads."""
    seconds = [timeit(partial(models.stars.rate, row.text), number=1) for row in rows[:TIMED]]
    size = sum((folder / name).stat().st_size for name in ("model.onnx", "tokenizer.json"))
    return {"latency_ms": 1000 * median(seconds), "size_mb": size / 1e6}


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
