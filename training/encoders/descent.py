"""Pull each text towards its intent's direction and away from the others: a cosine softmax."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from intentd.arrays import Flags, Ints
from training.encoders.checkpoint import Checkpoint
from training.encoders.transformer import Transformer

EPOCHS, BATCH = 5, 32
# Small data is passed over more often, and large data less, to stay within these many steps.
FEWEST_STEPS, MOST_STEPS = 40, 600
# The rate is this over the width: Adam moves all weights alike, so wider layers change faster.
RATE_BY_WIDTH = 0.04
DIRECTION_RATE = 1e-3
WARM_SHARE = 0.1
SHARPNESS = 10
DROPOUT = 0.1
# "No intent" competes as if at this cosine, so that `none` rows are pushed away from every intent.
NONE_COSINE = 0.3
ROWS_PER_DIRECTION = 10


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is slower than float32."""
    if device.type == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return bool(device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False))


def shuffled_batches(rows: int, draw: np.random.Generator) -> Iterator[Ints]:
    while True:
        yield from np.array_split(draw.permutation(rows), -(-rows // BATCH))


def class_means(
    embed: Callable[[Ints], Tensor], targets: Flags, draw: np.random.Generator
) -> Tensor:
    """[intents, width]. Starting here, no early step undoes what the encoder already knows."""
    means = [
        embed(draw.permutation(np.flatnonzero(column))[:ROWS_PER_DIRECTION]).mean(0)
        for column in targets.T
    ]
    return functional.normalize(torch.stack(means))


def descend(
    checkpoint: Checkpoint,
    texts: Sequence[Sequence[list[int]]],
    targets: Flags,
    advance: Callable[[int, int], None],
) -> Checkpoint:
    """`texts` has each row's windows of tokens. A long text shows a random one at each visit."""
    device, draw = best_device(), np.random.default_rng(0)
    transformer = Transformer(checkpoint, device)
    targets = targets[:, targets.any(axis=0)]
    wanted = np.column_stack([targets, ~targets.any(axis=1)])
    steps = int(np.clip(EPOCHS * -(-len(texts) // BATCH), FEWEST_STEPS, MOST_STEPS))

    def embed(rows: Ints, dropout: float = 0) -> Tensor:
        windows = [texts[row][int(draw.integers(len(texts[row])))] for row in rows.tolist()]
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            return transformer.embed(windows, dropout).float()

    advance(0, steps)
    with torch.no_grad():
        directions = class_means(embed, targets, draw).requires_grad_()
    optimiser = torch.optim.AdamW(
        [
            {"params": list(transformer.learners().values())},
            {"params": [directions], "lr": DIRECTION_RATE},
        ],
        lr=RATE_BY_WIDTH / checkpoint.config["hidden_size"],
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_SHARE * steps), 1 - step / steps)
    )
    torch.manual_seed(0)
    for step, rows in zip(range(steps), shuffled_batches(len(texts), draw), strict=False):
        cosines = embed(rows, DROPOUT) @ functional.normalize(directions).T
        logits = SHARPNESS * functional.pad(cosines, (0, 1), value=NONE_COSINE)
        shares = torch.tensor(wanted[rows], dtype=torch.float32, device=device)
        loss = functional.cross_entropy(logits, functional.normalize(shares, p=1))
        torch.autograd.backward(loss)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        advance(step + 1, steps)
    return transformer.learned()
