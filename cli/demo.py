"""`intentd demo`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.reading import ReaderFlags, load_examples
from cli.serve import run_server
from cli.terminal import note, percent, show_progress
from intentd.errors import HubUnreachableError, StoreError
from training.demo import BOTS, Bot

if TYPE_CHECKING:
    from app.settings import Settings
    from intentd.store import Store


def demo(
    models: Annotated[
        Path | None,
        # Not INTENTD_MODELS: the demo must not wander into a real store.
        typer.Option(
            "--models", metavar="DIR", help="The demo's store.  [default: ~/.cache/intentd/demo]"
        ),
    ] = None,
    encoder: Annotated[
        str, typer.Option("--encoder", metavar="auto|none", help="none needs no download.")
    ] = "auto",
    host: Annotated[
        str | None, typer.Option("--host", metavar="ADDRESS", help="[default: 127.0.0.1]")
    ] = None,
    port: Annotated[
        int | None, typer.Option("--port", min=1, max=65535, metavar="N", help="[default: 8000]")
    ] = None,
) -> None:
    """Train two bundled bots, an English shop and a Russian office assistant, and serve them."""
    from app.settings import read_settings
    from intentd.store import Store

    settings = read_settings(host=host, port=port)
    settings.check_address(settings.host)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    store = Store(models or cache / "intentd" / "demo")
    for bot in BOTS:
        try:
            _train(store, bot, encoder)
        except HubUnreachableError:
            note(
                f"Warning: Hugging Face cannot be reached, so {bot.name} runs without a sentence "
                "encoder and understands fewer paraphrases. The next start will try again."
            )
            _train(store, bot, "none")
    _print_directions(settings, store.root)
    run_server(
        models=store.root, default_model=BOTS[0].name, host=host, port=port, show_examples=True
    )


def _train(store: "Store", bot: Bot, encoder: str) -> None:
    from intentd.metadata import TrainingOptions
    from training.changes import current_version

    examples = load_examples([bot.path], ReaderFlags())
    if stored := current_version(store, bot.name):
        is_users_own = set(stored.intents) != {name for row in examples for name in row.intents}
        if is_users_own or (stored.options.encoder == encoder and _loads(store, bot.name)):
            return

    from training.pipeline import train

    note(f"Training the {bot.name} bot.")
    with store.training(), show_progress() as progress:
        trained = train(examples, TrainingOptions(encoder=encoder), store.encoders, progress)
        metadata = store.publish(bot.name, trained.model)
    accuracy = percent(metadata.metrics.accuracy)
    note(f"{bot.name}: {len(metadata.intents)} intents, held-out accuracy {accuracy}.")


def _loads(store: "Store", name: str) -> bool:
    from intentd import load

    try:
        load(store.root, name)
    except StoreError:
        return False
    return True


def _print_directions(settings: "Settings", models: Path) -> None:
    host = "127.0.0.1" if settings.host in ("0.0.0.0", "::") else settings.host
    url = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"
    headers = "-H 'Content-Type: application/json'"
    if settings.keys:
        headers += " -H 'X-API-Key: YOUR_KEY'"
    print(f"\nPlayground  {url}/\nAPI docs    {url}/docs\nModels      {models}\n")
    for bot in BOTS:
        body = json.dumps({"model": bot.name, "text": bot.sample}, ensure_ascii=False)
        print(f"curl {url}/classify {headers} -d '{body}'\n", flush=True)
