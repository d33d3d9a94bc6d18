"""Write the tiny stored models, one for each kind of head, and the answers that they give.

    python -m tests.stored.write

It needs the `deep` extra. Once a format has been released, its folder is never written again.
"""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from intentd.metadata import FORMAT_VERSION, TrainingOptions
from intentd.store import Store
from tests.encoders.tiny import tiny_model
from training.examples import Example
from training.pipeline import train

HERE = Path(__file__).parent
BOT = {
    "cancel": ["cancel my order", "please cancel it", "stop the order", "отмените заказ"],
    "refund": ["refund me", "i want my money back", "return the money", "верните деньги"],
    "status": ["where is my order", "track the parcel", "has it shipped", "где мой заказ"],
}
TEXTS = [
    "cancel the order",
    "ГДЕ ЗАКАЗ???",
    "mony back plese",
    "track parcel 48213",
    "cancel my order and return the money",
    "qzx vbnk",
    "",
]
MODELS = {
    "kernel": ("kernel", {}),
    "sigmoid": ("logreg", {"weighting": "count"}),
    "softmax": ("softmax", {"weighting": "indicator"}),
    "bayes": ("naive-bayes", {}),
    "bernoulli": ("naive-bayes", {"variant": "bernoulli"}),
    "support": ("svm-rbf", {}),
    "trees": ("forest", {"trees": "8"}),
    "network": ("mlp", {"hidden": "8", "learning_rate": "0.05"}),
    "lstm": ("lstm", {"hidden": "8", "embedding": "6", "learning_rate": "0.05"}),
    "mean": ("ensemble", {"members": "svm,least-squares"}),
    "encoder": ("kernel", {}),
}


def main():
    folder = HERE / f"format-{FORMAT_VERSION}"
    shutil.rmtree(folder, ignore_errors=True)
    store, answers = Store(folder), {}
    examples = [Example(text, (name,)) for name, texts in BOT.items() for text in texts]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        tiny = f"./{tiny_model(Path('tiny'))}"
        for name, (algorithm, params) in MODELS.items():
            options = TrainingOptions(
                algorithm=algorithm,
                encoder=tiny if name == "encoder" else "none",
                params={"char_ngrams": "3", "vocabulary": "250", **params},
            )
            store.publish(name, train(examples, options, store.encoders).model)
            answers[name] = {
                text: {"intents": answer.intents, "probabilities": answer.probabilities}
                for text, answer in zip(TEXTS, store.load(name).classify_many(TEXTS), strict=True)
            }
    for leftover in [store.encoders / "cache", *folder.rglob(".*")]:
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink(missing_ok=True)
    text = json.dumps(answers, ensure_ascii=False, indent=1)
    folder.with_suffix(".json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
