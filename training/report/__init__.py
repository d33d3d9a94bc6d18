"""One self-contained HTML page about a model or a comparison, with no script and no network."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from intentd.errors import OptionError
from intentd.model import Model
from training import sentences
from training.evaluation import Evaluation
from training.labels import join_label
from training.report import confusion, mistakes, plots, words
from training.wording import counted

LONGEST_TEXT = 300


def render(
    title: str,
    lead: str,
    evaluation: Evaluation,
    model: Model,
    ranking: Sequence[sentences.Standing] = (),
    notes: Sequence[str] = (),
) -> str:
    """With a `ranking`, the evaluation and the model are those of its first entry."""
    environment = Environment(
        loader=PackageLoader(__name__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": lambda share: "–" if share is None else f"{share:.1%}",
        "counted": counted,
        "label": join_label,
        "short_place": sentences.short_place,
        "cut": lambda text: text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…",
    }
    marks = evaluation.marks
    confusions = confusion.count(marks)
    return environment.get_template("page.html").render(
        title=title,
        lead=lead,
        notes=notes,
        warnings=sentences.warnings(evaluation),
        figures=sentences.figures(evaluation),
        ranking=ranking,
        intervals=plots.intervals([one.accuracy for one in ranking]),
        pairs=confusion.pairs(marks, confusions),
        matrices=confusion.matrices(marks, confusions),
        charts=plots.charts(marks, evaluation.threshold),
        intents=sorted(
            evaluation.per_intent.items(), key=lambda pair: (pair[1].f1 is None, pair[1].f1)
        ),
        refused=mistakes.refused_per_intent(marks),
        words=words.strongest_words(model),
        mistakes=mistakes.by_kind(marks),
        rows=evaluation.rows,
    )


def save(page: str, path: Path) -> None:
    """Replace the file only once the whole page is written."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_text(page, encoding="utf-8", errors="replace")
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OptionError(
            f"Cannot write the report {path}: {error.strerror}. Give --report another place."
        ) from error
