"""Every server setting and limit, declared once. Each is also an `INTENTD_*` variable."""

from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from intentd.errors import OptionError

NO_KEY_REMEDY = (
    "Set INTENTD_API_KEY, or set INTENTD_ALLOW_NO_KEY=true if something else keeps strangers out."
)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="INTENTD_", env_ignore_empty=True, frozen=True)

    models: Path = Path("models")
    default_model: str | None = None
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = 1
    threads: PositiveInt | None = None
    """Scoring threads in each queue of each worker. None shares the usable cores among workers."""

    api_key: SecretStr = SecretStr("")
    """One key, or several with commas between them while one replaces another."""
    allow_no_key: bool = False
    cors_origins: str = ""
    show_examples: bool = False
    """Training phrases can be private, so an explanation quotes them only when this is set."""

    max_text_length: PositiveInt = 32_000
    max_batch_size: PositiveInt = 1_000
    max_body_bytes: PositiveInt = 8 * 2**20
    """Holds a request of `max_request_work` characters even if each is a six-byte JSON escape."""
    max_request_work: PositiveInt = 1_000_000
    """Work is counted in characters of text: see `app.classifier`."""
    max_short_queue_work: PositiveInt = 20_000
    """About a second of chat messages. A person is waiting, so a refusal beats a late answer."""
    max_bulk_queue_work: PositiveInt = 200_000
    """Three full batches, or a few seconds. Both queues hold this much for each scoring thread."""
    max_staged_versions: NonNegativeInt = 2
    """Versions other than the active ones that stay loaded after a request has asked for them."""
    upload_seconds: PositiveFloat = 30
    """A stalled upload would otherwise hold its memory for ever."""

    poll_seconds: PositiveFloat = 1
    drain_seconds: PositiveInt = 8
    """Docker kills a container ten seconds after SIGTERM."""
    access_log: bool = True

    review_log: Path | None = None
    review_below: float = Field(default=0.7, ge=0, le=1)
    review_max_bytes: int = Field(default=20 * 2**20, ge=2**18)

    rasa_fallback_intent: str = "nlu_fallback"

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, value: object) -> object:
        # Kubernetes sets INTENTD_PORT=tcp://ADDRESS in every pod beside a Service named intentd.
        is_link = isinstance(value, str) and value.startswith("tcp://")
        return cls.model_fields["port"].default if is_link else value

    @property
    def keys(self) -> list[str]:
        return _items(self.api_key.get_secret_value())

    @property
    def origins(self) -> list[str]:
        return [origin.rstrip("/") for origin in _items(self.cors_origins)]

    @property
    def loopback_only(self) -> bool:
        return not self.keys and not self.allow_no_key

    def check_address(self, host: str) -> None:
        """Refuse to offer the models to a network by accident."""
        if self.loopback_only and not is_loopback(host):
            raise OptionError(
                f"Other machines can reach {host}, and no API key is set. {NO_KEY_REMEDY}"
            )


def read_settings(**overrides: Any) -> Settings:
    """The environment's settings, under those of `overrides` that are not None."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        faults = (
            f"INTENTD_{str(fault['loc'][0]).upper()} is {fault['input']!r}. {fault['msg']}."
            for fault in error.errors()
        )
        raise OptionError(" ".join(faults)) from None


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


def _items(listed: str) -> list[str]:
    return [item.strip() for item in listed.split(",") if item.strip()]
