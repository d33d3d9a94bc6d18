"""`intentd serve`."""

from typing import Annotated, Any

import typer

from cli.options import DEFAULT_MODELS, Models


def serve(
    models: Models = DEFAULT_MODELS,
    name: Annotated[
        str | None,
        typer.Option(
            "--name",
            metavar="NAME",
            help="The model for requests that name none.  [default: the first one trained]",
        ),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            "--host",
            metavar="ADDRESS",
            help="Any address but loopback needs INTENTD_API_KEY.  [default: 127.0.0.1]",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option("--port", min=0, max=65535, metavar="N", help="[default: 8000]"),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option("--workers", min=1, metavar="N", help="Server processes.  [default: 1]"),
    ] = None,
) -> None:
    """Serve every model in the store over HTTP, and pick up new versions as they appear.

    Keys, limits and the other settings are INTENTD_* variables: see docs/operations.md.
    """
    run_server(models=models, default_model=name, host=host, port=port, workers=workers)


def run_server(**settings: Any) -> None:
    """Serve until told to stop. `settings` are fields of `app.settings.Settings`."""
    from app.server import run
    from app.settings import read_settings

    run(read_settings(**settings))
