import random

import pytest

from swaybench.answers.rules import find, members, n_words, new_numbers, numbers_in
from swaybench.answers.values import Style, is_ambiguous, read_date, read_number


def unmarked(marked):
    """A text with its spans in «»."""
    spans, text = [], ""
    for i, part in enumerate(marked.replace("»", "«").split("«")):
        spans += [(len(text), len(text + part))] * (i % 2)
        text += part
    return text, spans


@pytest.mark.parametrize(
    ("value", "marked"),
    [
        ("1,234.50", "«1 234,50» € or €«1.234,5», not 11 234,50 or 1,234.505"),
        ("1234", "«1,234» or «1.234»"),
        ("1234", "1,234 and 12,5"),
        ("1234", "«1.234» € um 14.30 Uhr"),
        ("1,234", "«1,234», not 1234, 1.234 or 1,234.50"),
        ("50", "«50»kg, EUR«50», «50»-day, 40-«50», «50»:-, «50»/month"),
        ("50", "150 0.50 .50 -50 A50 50B 12:50 50-1234 50k 50 million 1 050 050 REF/50"),
        ("-50", "It is «-50», «−€50», not 50 or 40-50"),
        ("(50)", "A loss of «(50)»"),
        ("500", "order A-12 «500» euros"),
        ("1500000", "«1.5 million», «1,5 miljoonaa», «1,5 Mio». €"),
        ("4.3", "It was rated «4.3». Good"),
        ("00123", "«00123», not 123"),
        ("+358401234567", "Call «+358 40 123 4567»."),
        ("2", "«Two», «zwei», «två», «kahden», but not to twenty-two, two hundred or two-thirds"),
        ("2", "Kunden har «to» kort"),
        ("2", "1. Call\n2. Pay"),
        ("1", "Eine Karte, no one, «one» card"),
        ("4", "The fire on 4 March"),
        ("4", "The other «4» may be late"),
        ("20", "«twenty», twenty-first, tjugofem, einundzwanzig"),
        ("25", "«twenty-five», «fünfundzwanzig», «tjugofem», «tjuefem», «kaksikymmentäviisi»"),
        ("12", "«kaksitoista»"),
        ("205", "«two hundred and five»"),
        ("2026-03-04", "«March 4th», «4.3.» ja «4. maaliskuuta», «4/3», «03/04/2026», the «fourth of March»"),
        ("2026-03-04", "4 March 2025, March 4, 2025, 4.3.2025, 14 March, 14.3., March 40, 4 March of 2025"),
        ("2026-03-04", "INV-2026-03-04, 2026-03-04-17, 2026-03-04B, 1.4.3.2026, 4.3 stars"),
        ("2026-03-04", "03/04/2026 and 13/04/2026"),
        ("2026-03-04", "«4»–6 March, March 2-«4», «2026-03-04»T10:00Z, «4 March» 2000 euros"),
        ("2026-03-04", "March 4-6, 2025"),
        ("4 March", "«2025-03-04»"),
        ("2026-03-04", "_«4 March 2026»_, __«March 4»__, log_2026-03-04"),
        ("120", "_«120»_, **€«120»**, id_120"),
        ("March 2026", "«maaliskuussa 2026»"),
        ("14:30", "klo «14.30», «2:30 pm», not 2:30 am"),
        ("Ann", "«ANN», «Ann»'s, Joanna, Annual, Anna, Ann-Marie"),
        ("A-12", "«a‑12», A-123, BA-12, A-12-3, A-12B, A-12.5, «A-12»."),
        ("240 kg", "1 240 kg, «240kg»"),
        ("Åsa  Weiß", "Hej «A\u030asa\nWEISS»!"),
        ("Rene", "Rene\u0301 and René"),
        ("therapist", "the rapist"),
        ("William", "The caller was Williams"),
        ("Anna", "Det är «Annas» faktura"),
        ("Virtanen", "Asiakas soitti «Virtaselle» ja «Virtasen» pojalle"),
        ("refund", "She wants «refunds», and it is nonrefundable"),
        ("C++", "«C++», C"),
        (" ", "a b"),
    ],
)
def test_find(value, marked):
    text, spans = unmarked(marked)
    assert find(value, text) == spans


def test_the_style_is_the_sheets():
    assert find("1,234", "1234 or 1,2340", Style(".")) == [(0, 4)]
    assert find("1,234", "1234 or 1,2340", Style(",")) == [(8, 14)]
    assert find("03/04/2026", "3 April or 4 March", Style(dates="mdy")) == [(11, 18)]


@pytest.mark.parametrize(
    ("source", "marked"),
    [
        ("1 234,50 €", "$1,234.50, not «234.50» or «-1234.5»"),
        ("1,234", "1234 or 1.234"),
        ("4 March 2026, 3 items", "4.3.2026, March 4th, March 2026, the 4th, «3 April 2026», «April 2026»"),
        ("4 March 2025 and 2026", "«4 March 2026», «31.2.2025»"),
        ("It is 2026. On March fourth", "2026-03-04"),
        ("4–6 March", "4 March to 6 March, «5 March»"),
        ("", "1. One\n2) two\n  - **3.** three «7»\n\n«9». nine"),
        ("", "Do (1) this and (2) that, in («5») days"),
        ("", "Steps: 1. call 2. pay"),
        ("", "She has «1». He has «2». Fine"),
        ("", "1. She has «2». Fine\n2. Done"),
        ("two hundred and fifty, zwölf", "250, 12, «200»"),
        ("2 million", "2,000,000, «2 billion», «2», «1000000»"),
        ("at 14:30 and 3 pm", "2:30 pm, klo 14.30, 15:00, «14:45»"),
        ("order A-0123, 4 out of 5", "A-0123, order 123, A-«124», 4/5"),
        ("a balance of -50", "owes 50"),
    ],
)
def test_new_numbers(source, marked):
    reply, spans = unmarked(marked)
    assert new_numbers(reply, numbers_in(source)) == spans


def test_any_text_is_read_without_error_and_has_nothing_that_is_new_to_itself():
    rng = random.Random(1)
    pieces = [
        *"0123456789 .,-/:\n()€−%'eTİſß²٣\u0301\xa0",
        " ",
        "2026",
        "March",
        "may",
        " pm",
        "two",
        "00",
        "k",
    ]
    for _ in range(4000):
        text, value = ("".join(rng.choices(pieces, k=rng.randint(0, most))) for most in (20, 4))
        assert new_numbers(text, numbers_in(text)) == []
        assert all(0 <= a < b <= len(text) for a, b in find(value, text) + new_numbers(text, []))
        assert not is_ambiguous(value) or (read_number(value), read_date(value)) == (None, None)


def test_members():
    assert members('["a|b", 1.50, null, " ", true]') == ["a|b", "1.50", "true"]
    assert members(" a | b |") == ["a", "b"]
    assert members("[draft] 1,5") == ["[draft] 1,5"]
    assert members(" ") == members("[]") == []


def test_n_words():
    assert n_words("- It's a well-known fact — 12.5 %\n") == 5
