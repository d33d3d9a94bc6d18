"""Small bots, trained with default settings and so with the real encoders."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

from intentd.metadata import TrainingOptions
from intentd.model import Model
from training.examples import Example
from training.pipeline import train

HERE = Path(__file__).parent
LANGUAGES = tomllib.loads((HERE / "languages.toml").read_text(encoding="utf-8"))


def examples_of(phrases):
    """From intent names, with + between several, to their phrases."""
    return [
        Example(text, () if label == "none" else tuple(label.split("+")))
        for label, texts in phrases.items()
        for text in texts
    ]


@dataclass
class Bot:
    examples: dict
    trials: dict
    language: dict
    encoders: Path
    model: Model = None

    def train(self, phrases, **options):
        return train(examples_of(phrases), TrainingOptions(**options), self.encoders).model

    def extended(self, **more):
        """The model after adding phrases to intents, old or new."""
        added = {name: self.examples.get(name, []) + texts for name, texts in more.items()}
        return self.train(self.examples | added)


@pytest.fixture(scope="session")
def encoders(shop_store, office_store, tmp_path_factory):
    """Both default encoders, in a folder that these tests may write."""
    folder = tmp_path_factory.mktemp("encoders")
    for store in (shop_store, office_store):
        digest = store.metadata(store.default_name(), 1).encoder.digest
        (folder / digest).symlink_to(store.encoders / digest)
    return folder


@pytest.fixture(scope="module", params=sorted(HERE.glob("bots/*.toml")), ids=lambda path: path.stem)
def bot(request, encoders):
    spec = tomllib.loads(request.param.read_text(encoding="utf-8"))
    bot = Bot(spec["examples"], spec["trials"], LANGUAGES[spec["language"]], encoders)
    bot.model = bot.train(bot.examples)
    return bot
