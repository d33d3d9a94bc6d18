"""`intentd classify`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from cli.lines import line_batches
from cli.options import DEFAULT_MODELS, Models, StoredName, StoredVersion, load_model
from cli.terminal import printable
from intentd.answer import Answer, Explanation, Options
from intentd.errors import OptionError
from training.labels import join_label


def classify(
    texts: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...")] = None,
    file: Annotated[
        Path | None,
        typer.Option("--file", metavar="FILE", help="One text a line; - is standard input."),
    ] = None,
    encoding: Annotated[
        str, typer.Option("--encoding", metavar="NAME", help="The encoding of --file.")
    ] = "utf-8",
    models: Models = DEFAULT_MODELS,
    name: StoredName = None,
    version: StoredVersion = None,
    top_k: Annotated[
        int | None,
        typer.Option("--top-k", min=1, metavar="N", help="Show the N most probable intents."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option("--threshold", metavar="P", help="In place of the model's own threshold."),
    ] = None,
    allowed_intents: Annotated[
        list[str] | None,
        typer.Option("--allowed-intents", metavar="A,B", help="Consider only these intents."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the words and examples behind each answer.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON answer a line.")] = False,
) -> None:
    """Classify texts with a trained model, with no server.

    Prints the intents (or none), the confidence and the text, with tabs between them.
    """
    import orjson

    if bool(texts) == (file is not None):
        raise OptionError(
            'Give either texts, as in: intentd classify "where is my order", '
            "or --file FILE (- for standard input)."
        )
    model = load_model(models, name, version)
    options = Options(
        # A plain line shows no probabilities, and building them all is much of an answer's cost.
        top_k=top_k or (None if as_json else 1),
        threshold=threshold,
        allowed_intents=allowed_intents and _split(allowed_intents, model.metadata.intents),
        explain=explain,
    )
    model.validate(options)
    # Bytes that the shell's encoding cannot explain arrive as surrogates, which JSON cannot hold.
    typed = [text.encode(errors="replace").decode() for text in texts or []]
    for batch in line_batches(file, encoding) if file else [typed]:
        answers = model.classify_many(batch, options)
        if as_json:
            lines = [orjson.dumps(answer.to_dict()) for answer in answers]
            sys.stdout.buffer.write(b"\n".join(lines) + b"\n")
        else:
            pairs = zip(batch, answers, strict=True)
            print("\n".join(line for pair in pairs for line in _describe(*pair, bool(top_k))))
        sys.stdout.flush()


def _split(values: list[str], known: list[str]) -> list[str]:
    """Names with commas between them. A name that itself has a comma is given on its own."""
    parts = (part for value in values for part in ([value] if value in known else value.split(",")))
    return [part.strip() for part in parts if part.strip()]


def _describe(text: str, answer: Answer, ranked: bool) -> Iterator[str]:
    intents = printable(join_label(answer.intents))
    yield f"{intents}\t{answer.confidence:.2f}\t{printable(text)}"
    if ranked:
        for intent, probability in answer.probabilities.items():
            yield f"  {probability:.3f}  {printable(intent)}"
    if answer.explanation:
        yield from map(printable, _explain(answer.explanation))


def _explain(explanation: Explanation) -> Iterator[str]:
    for evidence in explanation.intents:
        for side, words in (("for", evidence.words_for), ("against", evidence.words_against)):
            if words:
                effects = ", ".join(f"{effect.word} {effect.weight:+.2f}" for effect in words)
                yield f"  {side} {evidence.intent}: {effects}"
    for example in explanation.examples or []:
        intents = join_label(example.intents)
        yield f'  like "{example.text}" ({intents}, {example.similarity:.2f})'
