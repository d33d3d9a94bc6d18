"""CSV, TSV and workbooks, as people and spreadsheets save them."""

from datetime import time

import pytest

from intentd.errors import DataError, OptionError
from tests.reading.conftest import pairs, workbook

ROWS = [("добрый день, бот", "greet"), ("привет", "greet"), ("где заказ?", "статус")]
CLEAN = 'text,intent\n"добрый день, бот",greet\nпривет,greet\nгде заказ?,статус\n'
BODY = CLEAN.partition("\n")[2]
SAVED = {
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": "text;intent\nдобрый день, бот;greet\nпривет;greet\nгде заказ?;статус",
    "tabs": "text\tintent\nдобрый день, бот\tgreet\nпривет\tgreet\nгде заказ?\tстатус",
    "separator hint": "sep=,\n" + CLEAN,
    "title and gaps": "Фразы для бота,\n,\n" + CLEAN.replace("greet\n", "greet\n \n") + ",\n,\n",
    "russian names": " ФРАЗА ,Намерение\n" + BODY,
    "whose phrase": "Фраза клиента,Тема\n" + BODY,
    "whose phrases": "Customer messages,Topic\n" + BODY,
    "other order": '№,Intent Name,тема,User says\n1,greet,а,"добрый день, бот"\n'
    "2,greet,а,привет\n3,статус,б,где заказ?",
    "spaces": 'text, intent\n "добрый день, бот" , greet \nпривет, greet\nгде заказ?, статус',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "padded with NUL": CLEAN.replace("статус", "статус\0"),
    "decomposed": CLEAN.replace("й", "и\u0306"),
    "joined files": CLEAN.replace("привет", "\ufefftext,intent\nпривет"),
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1251")},
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, saved):
    dataset = read("faq.csv", SAVED[saved])
    assert pairs(dataset) == ROWS
    assert dataset.warnings == []


@pytest.mark.parametrize(
    ("phrase", "encoding"),
    [
        *((phrase, "cp1251") for phrase in ("да", "Пока", "где мой заказ", "ещё раз №5")),
        *((phrase, "cp1252") for phrase in ("où est le café", "Geld zurück", "it’s £5", "adiós")),
    ],
)
def test_one_phrase_among_english_rows_settles_the_code_page(read, phrase, encoding):
    table = "text,intent\n" + "where is my order,status\n" * 10_000 + f"{phrase},other\n"
    assert read("faq.csv", table.encode(encoding)).examples[-1].text == phrase


@pytest.mark.parametrize("encoding", ["koi8-r", "cp866", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(read, encoding):
    with pytest.raises(DataError, match="--encoding"):
        read("faq.csv", CLEAN.encode(encoding))
    assert pairs(read("faq.csv", CLEAN.encode(encoding), encoding=encoding)) == ROWS


def test_damaged_utf8_is_not_read_as_a_code_page(read):
    with pytest.raises(DataError, match="--encoding"):
        read("faq.csv", CLEAN.encode()[:-2])


def test_an_unknown_encoding_name_is_an_error(read):
    with pytest.raises(OptionError, match="klingon"):
        read("faq.csv", CLEAN, encoding="klingon")


def test_labels_may_be_several_or_none(read):
    labels = ["a+b", "a + b", "NONE", "C++", "18+", "none+a", r"a\+b"]
    dataset = read("faq.csv", "text,intent\n" + "".join(f"x,{label}\n" for label in labels))
    assert [example.intents for example in dataset.examples] == [
        *(("a", "b"), ("a", "b"), (), ("C++",), ("18+",), ("a",), ("a+b",))
    ]


def test_a_list_of_labels_that_pandas_wrote_is_its_names(read):
    dataset = read("faq.csv", "text\tlabels\nx\t['a', \"b's\"]\ny\t[]\nz\t[old] a")
    assert [example.intents for example in dataset.examples] == [("a", "b's"), (), ("[old] a",)]


def test_places_count_the_lines_of_the_file(read):
    dataset = read("faq.csv", 'Title\n\ntext,intent\n"two\nlines",a\n\nlast,b\n')
    assert [e.place for e in dataset.examples] == ["faq.csv, line 4", "faq.csv, line 7"]
    assert dataset.examples[0].text == "two\nlines"


def test_a_row_may_be_a_document_of_a_megabyte(read):
    document = "One sentence, of many; with\ta tab.\n" * 31_000 + "The end."
    dataset = read("mail.csv", f'text,intent\n"{document}",spam\nhello,ham\n')
    assert pairs(dataset) == [(document, "spam"), ("hello", "ham")]


def test_quotes_typed_inside_a_phrase_stay(read):
    dataset = read("faq.tsv", 'text\tintent\n"Dune" in stock?\tbooks\na 15" screen\tlaptops\n')
    assert pairs(dataset) == [('"Dune" in stock?', "books"), ('a 15" screen', "laptops")]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("order", [1, -1])
def test_a_headerless_table_keeps_its_first_row(read, separator, order):
    rows = [("hi", "greet"), ("hello", "greet"), ("bye", "leave"), ("see you", "leave")]
    dataset = read("w.csv", "\n".join(separator.join(row[::order]) for row in rows))
    assert pairs(dataset) == rows
    assert f"column {1 if order == 1 else 2} is read as the phrases" in dataset.notes[0]


def test_numbered_columns_are_all_read(read):
    dataset = read("faq.csv", "intent 1,intent 2,Фраза 1,Фраза 2\na,,x,y\na,b,z,\n")
    assert pairs(dataset) == [("x", "a"), ("y", "a"), ("z", "a+b")]


def test_a_column_named_in_the_plural_may_hold_a_phrase_a_line(read):
    assert pairs(read("f.csv", 'intent,examples\na,"x\ny"\n')) == [("x", "a"), ("y", "a")]


@pytest.mark.parametrize(
    ("table", "message", "options", "rows"),
    [
        (
            "Frage,Absicht\nhallo,a\nhi,a\ntschau,b\nbis dann,b",
            '"Frage", "Absicht".*--text-column and --intent-column',
            {"text_column": "frage", "intent_column": "Absicht"},
            [("hallo", "a"), ("hi", "a"), ("tschau", "b"), ("bis dann", "b")],
        ),
        (
            "text,answer\nx,a",
            "no column is named for the intents",
            {"intent_column": "2"},
            [("x", "a")],
        ),
        (
            "text,label,class\nx,a,b",
            '"label", "class".*--intent-column',
            {"intent_column": "class"},
            [("x", "b")],
        ),
        (
            "1,x,a\n2,y,b",
            "--text-column",
            {"text_column": "2", "intent_column": "3"},
            [("x", "a"), ("y", "b")],
        ),
        (
            "greet,bye\nhi,see you\nhello,",
            "--layout columns",
            {"layout": "columns"},
            [("hi", "greet"), ("see you", "bye"), ("hello", "greet")],
        ),
        (
            "intent,text\ngreet,hi\n,hello\nbye,\n,see you",
            "--layout blocks",
            {"layout": "blocks"},
            [("hi", "greet"), ("hello", "greet"), ("see you", "bye")],
        ),
        ("hi\nhello", "--layout sheets", {"layout": "sheets"}, [("hi", "faq"), ("hello", "faq")]),
    ],
)
def test_an_ambiguous_table_names_the_flag_that_reads_it(read, table, message, options, rows):
    with pytest.raises(DataError, match=message):
        read("faq.csv", table)
    assert pairs(read("faq.csv", table, **options)) == rows


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "faq.csv: the file is empty"),
        ("text,intent\n", "faq.csv: no examples were found"),
        ("text,intent\n,a\n,b", "no examples were found.*line 2: skipped, as the text is empty"),
        ("text,intent\nhi,a\ngood day, bot,a\n", "line 3: more cells.*quotes"),
        ("hi,a\nhey,a\nyo,a\ngood day, bot,a\n", "line 4: more cells.*quotes"),
        ('text,intent\n"hi,a\nbye,b\n', "line 2: a quote opens"),
        ('text,intent\n"hi,a\nthe "x" one,b\n', "line 2: a quote opens"),
        ("text,intent\nhi,a\nbye,\n", r"empty in 1 of 2 rows \(line 3\)"),
    ],
)
def test_a_broken_table_gets_its_place_and_cause(read, table, message):
    with pytest.raises(DataError, match=message):
        read("faq.csv", table)


@pytest.mark.parametrize("label", ["", "#N/A"])
def test_up_to_a_tenth_of_rows_may_lack_an_intent(read, label):
    dataset = read("faq.csv", "text,intent\n" + "hi,a\n" * 9 + f"lost,{label}\n")
    assert len(dataset.examples) == 9
    assert [w.partition(", as")[0] for w in dataset.warnings] == [
        'faq.csv, line 11: skipped "lost"'
    ]


def test_an_intent_with_no_text_is_reported(read):
    dataset = read("faq.csv", "text,intent\nhi,a\n,b\n")
    assert dataset.empty_intents == {"b": "faq.csv, line 3"}
    assert "line 3" in dataset.warnings[0]


def test_a_partly_labelled_review_sheet_gives_its_labelled_rows(read):
    sheet = "text,intent,suggested,confidence,count\n'+,affirm,deny,0.4,9\nhm,,deny,0.3,2\n"
    dataset = read("review.csv", sheet)
    assert pairs(dataset) == [("+", "affirm")]
    assert "1 row with no intent" in dataset.warnings[0]


def test_a_workbook_reads_titles_merged_intents_and_numbers(read):
    rows = [
        ["Бот"],
        [],
        [None, "Интент", "Фраза"],
        [None, 404, 48213],
        [None, None, 1.5],
        [],
        [None, "b", time(12, 30)],
    ]
    dataset = read("f.xlsx", workbook({"Лист1": rows}, lambda b: b.active.merge_cells("B4:B6")))
    assert pairs(dataset) == [("48213", "404"), ("1.5", "404"), ("12:30", "b")]
    assert dataset.examples[1].place == 'f.xlsx, sheet "Лист1", row 5'
    assert dataset.warnings == []


def test_notes_test_and_hidden_sheets_are_left_out_by_name(read):
    def hide(book):
        book["old"].sheet_state = "hidden"

    sheets = {title: [["text", "intent"], [title, "a"]] for title in ("one", "two", "Test", "old")}
    book = workbook({"notes": [["Fill in the next sheet"]], **sheets}, hide)
    dataset = read("f.xlsx", book)
    assert pairs(dataset) == [("one", "a"), ("two", "a")]
    assert 'left out "notes", "Test", "old". --sheet' in dataset.warnings[0]
    assert pairs(read("f.xlsx", book, sheet="test")) == [("Test", "a")]
    with pytest.raises(DataError, match=r'no sheet "three".*"one", "two"'):
        read("f.xlsx", book, sheet="three")


def test_a_sheet_per_intent_is_read_with_its_flag(read):
    book = workbook({"greet": [["Фраза", "Автор"], ["привет", "я"]], "none": [["погода"]]})
    with pytest.raises(DataError, match="--layout sheets"):
        read("f.xlsx", book)
    assert pairs(read("f.xlsx", book, layout="sheets")) == [("привет", "greet"), ("погода", "none")]


def test_a_csv_that_excel_opened_as_one_column_is_split(read):
    assert pairs(read("f.xlsx", workbook({"f": [[line] for line in CLEAN.splitlines()]}))) == ROWS


def test_a_workbook_is_known_by_its_content(read):
    assert pairs(read("f.csv", workbook({"f": [("text", "intent"), *ROWS]}))) == ROWS
    assert pairs(read("f.xls", CLEAN)) == ROWS
