"""Choose the lexicon from the training texts, and build their sparse vectors."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import compress

import numpy as np
from scipy import sparse

from intentd.arrays import Flags, Floats, Ints
from intentd.lexicon import CHARACTER_MARK, Lexicon, TermRules
from intentd.text import Words

# A head stores one weight per term and intent. This bounds a model's size and memory.
MOST_WEIGHTS = 8_000_000
FEWEST_TERMS, MOST_TERMS = 20_000, 200_000
# Among this many texts, a phrase seen once adds no accuracy, and such phrases fill most of a model.
MANY_TEXTS = 5_000
# Rows at a time, where a whole corpus of documents would not fit in memory.
CHUNK, PHRASE_CHUNK = 1_000, 200
SHORT_WORDS = 2


def incidence(rows: Iterable[Collection[str]], columns: dict[str, int]) -> sparse.csr_array:
    """[rows, columns] of counts. Unseen terms are added to `columns`."""
    found = [
        np.array([columns.setdefault(term, len(columns)) for term in row], dtype=np.int32)
        for row in rows
    ]
    return stacked(found, None, len(columns))


def stacked(
    columns: Sequence[Ints], values: Sequence[Floats] | None, width: int
) -> sparse.csr_array:
    starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    indices = np.concatenate([*columns, np.zeros(0, np.int32)], dtype=np.int32)
    data = np.concatenate([*values, np.zeros(0, np.float32)]) if values else np.ones(len(indices))
    return sparse.csr_array((data.astype(np.float32), indices, starts), shape=(len(columns), width))


def count_word_terms(texts: Sequence[Words], rules: TermRules) -> tuple[list[str], Ints]:
    """Words and character n-grams, and how many texts hold each."""
    words: dict[str, int] = {}
    terms: dict[str, int] = {}
    in_texts = incidence(map(dict.fromkeys, texts), words)
    in_words = incidence(map(rules.word_terms, words), terms)
    counts = np.zeros(len(terms), dtype=np.int64)
    for start in range(0, len(texts), CHUNK):
        counts += np.bincount(
            (in_texts[start : start + CHUNK] @ in_words).indices, minlength=len(terms)
        )
    return list(terms), counts


def count_phrases(texts: Sequence[Words], rules: TermRules, most: int) -> tuple[list[str], Ints]:
    """Phrases, and how many texts hold each. Past `most`, the rarest so far are forgotten."""
    counts: Counter[str] = Counter()
    for words in texts:
        counts.update(dict.fromkeys(rules.phrases(words), 1).keys())
        if len(counts) > 2 * most:
            counts = Counter(dict(counts.most_common(most)))
    if len(texts) >= MANY_TEXTS:
        counts = Counter({phrase: count for phrase, count in counts.items() if count > 1})
    return list(counts), np.fromiter(counts.values(), dtype=np.int64, count=len(counts))


def most_frequent(counts: Ints, size: int) -> Flags:
    """Up to `size` terms. Terms with equal counts stay or go together, unless that leaves few."""
    if len(counts) <= size:
        return np.ones(len(counts), dtype=bool)
    order = np.argsort(-counts, kind="stable")
    kept: Flags = counts > counts[order[size]]
    if kept.sum() < size // 4:
        kept[order[:size]] = True
    return kept


def build_lexicon(
    texts: Sequence[Words], intents: int, rules: TermRules, size: int | None, max_share: float
) -> Lexicon:
    """`size` caps the terms. Words in over `max_share` of the texts get no weight."""
    size = size or int(np.clip(MOST_WEIGHTS // intents, FEWEST_TERMS, MOST_TERMS))
    word_terms, word_counts = count_word_terms(texts, rules)
    phrases, phrase_counts = count_phrases(texts, rules, 5 * MOST_TERMS)
    # A very short text has nothing else to be known by, so its words stay, however rare.
    needed = {word for words in texts if len(words) <= SHORT_WORDS for word in words}
    ranks = 2 * word_counts + len(texts) * np.array([term in needed for term in word_terms], int)
    # Phrases are most of the rare terms and the least use, so they go first.
    kept = most_frequent(np.concatenate([ranks, phrase_counts]), size)
    terms = list(compress(word_terms + phrases, kept))
    counts = np.append(np.concatenate([word_counts, phrase_counts])[kept], 0)
    rarity = np.ones(len(counts))
    if rules.weighting == "tfidf":
        rarity += np.log((1 + len(texts)) / (1 + counts))
    first_phrase = int(kept[: len(word_terms)].sum())
    for column in np.flatnonzero(counts[:first_phrase] > max_share * len(texts)):
        if not terms[column].startswith(CHARACTER_MARK):
            rarity[column] = 0
    return Lexicon(rules, terms, first_phrase, rarity.astype(np.float32))


def phrase_matrix(lexicon: Lexicon, texts: Sequence[Words]) -> tuple[sparse.csr_array, Floats]:
    """[texts, terms], and each row's squared length with its unknown phrases."""
    blocks, squared, values = [], [], lexicon.phrase_values
    for start in range(0, max(len(texts), 1), PHRASE_CHUNK):
        places, edges, unknown = lexicon.phrases.find(texts[start : start + PHRASE_CHUNK])
        where = (lexicon.first_phrase + places).astype(np.int32), edges.astype(np.int32)
        shape = len(unknown), lexicon.size
        blocks.append(sparse.csr_array((values[places], *where), shape))
        known = sparse.csr_array((values[places] ** 2, *where), shape).sum(axis=1)
        squared.append(known + unknown * values[-1] ** 2)
    return sparse.vstack(blocks, format="csr"), np.concatenate(squared, dtype=np.float32)


def lexical_matrix(lexicon: Lexicon, texts: Sequence[Words]) -> sparse.csr_array:
    """[texts, terms]: the vectors that `intentd.lexicon.Projection` multiplies without building."""
    words: dict[str, int] = {}
    in_texts = incidence(map(lexicon.rules.counted, texts), words)
    columns, values, squared = (
        zip(*map(lexicon.word_vector, words), strict=True) if words else [()] * 3
    )
    in_words = stacked(columns, values, lexicon.size)
    phrases, squared_lengths = phrase_matrix(lexicon, texts)
    squared_lengths += in_texts @ np.array(squared, dtype=np.float32)
    matrix = in_texts @ in_words + phrases
    matrix.data /= np.repeat(np.sqrt(squared_lengths + 1e-12), np.diff(matrix.indptr))
    return matrix
