"""Which encoder `--encoder auto` picks. The phrases here are model-written."""

import pytest

from intentd.text import canonical, words_of
from tests.conftest import OFFICE_CSV, SHOP_CSV, bot_examples
from training.encoders.choice import ENGLISH, MULTILINGUAL, choose_encoder

# Typed without accents, as people do, so that the alphabet gives nothing away.
FOREIGN = {
    "German": "wo ist meine Bestellung|ich will mein Geld wieder haben|was kostet der Versand|"
    "bitte die Bestellung stornieren|was ist in dem Paket|ich will am Montag bezahlen|hallo",
    "Spanish": "donde esta mi pedido|quiero que me devuelvan el dinero|no me llego el paquete|"
    "cancela mi pedido por favor|me has cobrado dos veces|voy a pagar con tarjeta|hola",
    "Dutch": "waar is mijn bestelling|is het pakket in de winkel|ik wil mijn geld terug|"
    "kan ik dit ruilen of is dat te laat|help me met mijn account|hallo",
    "French": "ou est ma commande|on a perdu mon colis|je veux un remboursement|bonjour",
    "Polish": "gdzie jest moja paczka|to jest do zwrotu|chce anulowac to zamowienie|czesc",
    "Russian": "где мой заказ|верните мне деньги|отмените заказ пожалуйста|привет",
    "Russian in Latin letters": "gde seichas moi zakaz|vernite mne moi dengi|privet",
    "Chinese": "我的订单在哪里|我要退款|你好",
}


def choice(texts):
    return choose_encoder([words_of(canonical(text)) for text in texts])


def texts_of(path):
    return [example.text for example in bot_examples(path)]


@pytest.mark.parametrize("language", FOREIGN)
def test_other_languages_get_the_multilingual_encoder(language):
    assert choice(FOREIGN[language].split("|")) == MULTILINGUAL


def test_each_demo_bot_gets_the_encoder_for_its_language():
    assert (choice(texts_of(SHOP_CSV)), choice(texts_of(OFFICE_CSV))) == (ENGLISH, MULTILINGUAL)


def test_a_stray_accent_or_emoji_leaves_a_bot_english():
    assert choice([*texts_of(SHOP_CSV), "is the café open", "👍", "привет"]) == ENGLISH


def test_a_bilingual_bot_gets_the_multilingual_encoder():
    assert choice(texts_of(SHOP_CSV) + texts_of(OFFICE_CSV)[:30]) == MULTILINGUAL
    assert choice(texts_of(SHOP_CSV) + FOREIGN["Spanish"].split("|") * 20) == MULTILINGUAL
