"""Which columns of a table, or keys of a record, hold the phrases and the intents."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from intentd.errors import DataError
from training.reading.options import ReadOptions
from training.wording import listed, quoted


def column_key(name: str) -> str:
    """Equal for `User Says`, `user_says` and `userSays:`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def _keys(names: str) -> frozenset[str]:
    return frozenset(map(column_key, names.split()))


def _with_speakers(keys: frozenset[str]) -> frozenset[str]:
    """The names, also as in `Customer message` and `Фраза клиента`."""
    forms = "{} user{} customer{} client{} {}клиента {}клиентов {}пользователя {}пользователей"
    return frozenset(form.format(key) for form in forms.split() for key in keys)


PLURAL = _with_speakers(
    _keys(
        "texts phrases utterances examples patterns samples sentences questions queries messages "
        "training_phrases sample_utterances тексты фразы примеры вопросы запросы сообщения реплики "
        "примеры_фраз примеры_запросов примеры_вопросов обучающие_фразы тренировочные_фразы"
    )
)


@dataclass(frozen=True)
class Role:
    noun: str
    flag: str
    names: tuple[frozenset[str], ...]
    """Surest first: beside `intent`, a `category` column is something else."""

    def knows(self, name: str) -> bool:
        key = column_key(name).rstrip("0123456789")
        return any(key in rank for rank in self.names)

    def find(self, header: Sequence[str], chosen: str | None) -> list[int]:
        """The columns that best fit this role, or the one that the user named."""
        keys = [column_key(name) for name in header]
        if chosen:
            named = [i for i, key in enumerate(keys) if key and key == column_key(chosen)]
            number = column_number(chosen)
            return named or ([] if number is None else [number])
        for rank in self.names:
            if columns := [i for i, key in enumerate(keys) if key.rstrip("0123456789") in rank]:
                return columns
        return []

    def require_one(self, header: Sequence[str], columns: Sequence[int], place: str) -> None:
        """Several columns are fine only when numbered, as in `phrase 1`, `phrase 2`."""
        if len(columns) == 1:
            return
        keys = {column_key(header[column]) for column in columns}
        if len(keys) < len(columns) or len({key.rstrip("0123456789") for key in keys}) > 1:
            names = listed(quoted(header[column]) for column in columns)
            raise DataError(
                f"{place}: the {self.noun} could be in any of {names}. Choose with {self.flag}."
            )


TEXT = Role(
    "phrases",
    "--text-column",
    (
        _keys("text текст"),
        _keys(
            "phrase utterance example sentence pattern training_phrase user_says "
            "фраза пример реплика высказывание пример_фразы текст_фразы фраза_пользователя"
        ),
        _keys(
            "question query message input request user_input user_message user_query "
            "message_text вопрос запрос сообщение обращение предложение текст_вопроса "
            "текст_запроса текст_сообщения текст_обращения вопрос_клиента вопрос_пользователя "
            "запрос_пользователя сообщение_пользователя"
        ),
        PLURAL,
        _with_speakers(
            _keys(
                "text phrase utterance question query message request "
                "текст фраза реплика вопрос запрос сообщение обращение"
            )
        ),
        _keys("content document review instruction документ отзыв"),
    ),
)
INTENT = Role(
    "intents",
    "--intent-column",
    (
        _keys(
            "intent intents intent_name intent_label интент интенты намерение намерения "
            "название_интента имя_интента название_намерения"
        ),
        _keys("label_text label_name"),
        _keys("label labels class tag метка метки класс тег тэг"),
        _keys("category topic target sentiment категория тема тематика рубрика"),
    ),
)


@dataclass(frozen=True)
class Columns:
    texts: list[int]
    intents: list[int]


def column_number(chosen: str | None) -> int | None:
    """The index that a flag's value stands for, if it is a number."""
    return int(chosen) - 1 if chosen and re.fullmatch(r"[1-9][0-9]{0,4}", chosen) else None


def find_columns(header: Sequence[str], options: ReadOptions) -> Columns | None:
    """The columns, if this row is a header that names both kinds."""
    texts = TEXT.find(header, options.text_column)
    intents = INTENT.find(header, options.intent_column)
    if options.text_column:
        intents = [column for column in intents if column not in texts]
    texts = [column for column in texts if column not in intents]
    if not texts or not intents or max(texts + intents) >= len(header):
        return None
    by_number = None not in map(column_number, (options.text_column, options.intent_column))
    if by_number and not (TEXT.knows(header[texts[0]]) or INTENT.knows(header[intents[0]])):
        return None
    return Columns(texts, intents)


def missing_columns(header: Sequence[str], options: ReadOptions) -> str:
    """Say which column was not found, and how to name it."""
    problems = [
        f"there is no column {quoted(chosen)} for {role.flag}"
        if chosen
        else f"no column is named for the {role.noun}"
        for role, chosen in ((TEXT, options.text_column), (INTENT, options.intent_column))
        if not any(column < len(header) for column in role.find(header, chosen))
    ]
    return (
        f"{' and '.join(problems) or 'the phrases and the intents need a column each'}. "
        f"Found {listed(quoted(name, 40) for name in header if name)}. "
        'Name the columns "text" and "intent", or pass --text-column and --intent-column '
        "with a name or a number."
    )
