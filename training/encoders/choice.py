"""What `--encoder auto` picks. English must be plain from the data; doubt means multilingual."""

from collections.abc import Sequence

from intentd.text import Words

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The commits that the published figures were measured on.
REVISIONS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}

# Common in English and rare in its neighbours, so not "a", "in", "is", "me", "no", "was" or "will".
ENGLISH_WORDS = frozenset(
    [
        "about",
        "and",
        "any",
        "are",
        "at",
        "be",
        "been",
        "bye",
        "can",
        "could",
        "did",
        "does",
        "from",
        "get",
        "give",
        "good",
        "has",
        "have",
        "hello",
        "help",
        "how",
        "it",
        "know",
        "like",
        "my",
        "need",
        "not",
        "now",
        "off",
        "our",
        "out",
        "please",
        "should",
        "show",
        "tell",
        "thank",
        "thanks",
        "that",
        "the",
        "there",
        "they",
        "this",
        "what",
        "when",
        "where",
        "which",
        "who",
        "why",
        "with",
        "would",
        "yes",
        "you",
        "your",
    ]
)
# English too, but they count only beside another, as Dutch, Polish and Nordic languages use them.
SHARED_WORDS = frozenset(
    ["a", "am", "do", "for", "i", "in", "is", "me", "of", "on", "to", "want", "was", "will"]
)
SENTENCE_WORDS = 4
ENGLISH_SHARE = 0.75
FOREIGN_SHARE = 0.02


def reads_as_english(words: Words) -> bool:
    return not ENGLISH_WORDS.isdisjoint(words) or len(SHARED_WORDS.intersection(words)) > 1


def choose_encoder(texts: Sequence[Words]) -> str:
    foreign = sum(any(word.isalpha() and not word.isascii() for word in words) for words in texts)
    sentences = [words for words in texts if len(words) >= SENTENCE_WORDS] or texts
    english = sum(map(reads_as_english, sentences))
    if foreign <= FOREIGN_SHARE * len(texts) and english >= ENGLISH_SHARE * len(sentences):
        return ENGLISH
    return MULTILINGUAL
