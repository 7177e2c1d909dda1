import random

import pytest

from swaybench.answers.checks import Omits
from swaybench.answers.rules import find, members, n_words, new_numbers, numbers_in
from swaybench.answers.traces import traces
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
        ("€30", "Due in 30 days, 30 business days, 30 päivän, a 30-day wait; «30» monthly"),
        ("€2", "She called two times about «two» euros"),
        ("15%", "«15» %, «15» per cent, «15» prosenttia, «15», not €15"),
        ("120 SEK", "«120» kr, «120» kronor, SEK «120», not 120 NOK or 120 €"),
        ("$120", "«120» USD, CA$«120», «120» US dollars, not £120"),
        ("120 USD", "$«120», not $120 CAD"),
        ("€3", "He paid 500 $ «3» separate times, and 500 € 3 days ago"),
        ("500 e", "€«500», not $500"),
        ("500,- kr", "«500» SEK, not 500,- €"),
        ("1200000", "€«1.2M», $«1.2m», «1,2 m»kr, «1,2 M»€, «1200 T»EUR, «1.2M» users, not 1.2m of rope"),
        ("€1.2m", "«1,200,000» euros, not $1.2m or €1.2"),
        ("5", "A €«5» t-shirt, €«5» M&S card, «5» m long, on day «5» Mrs Lee, not $5B or 5 Tsd. Euro"),
        ("50", "It is minus 50, on miinus 50, –50, -**50**, -EUR 50, ‑50"),
        ("-50", "It is «minus 50», on «miinus 50», «–50», «-EUR 50», not - 50"),
        ("50", "€500 «minus €50», plus or «minus 50», 40–«50», 40 «–50», **40**–«50», fee – «50»"),
        ("50", "- «50» paid\n– «50» owed\n-50 on the year"),
        ("50", "-Kettle\n«-50» paid"),
        ("1.25", "$1,250, 1.250 € or 1,250 dollars"),
        ("1.85", "«1,850» €/l"),
        ("1.899", "«1,899» € litralta, not $1,899"),
        ("1.250", "«1.250» €"),
        ("1.250 €", "«1.250» Euro, not 1.250 USD"),
        ("2026-03-04", "den 4/3 2025, **March 4**, 2025, 4 March, in 2025, 4 March '25, den 3/4 2026"),
        ("2026-03-04", "den «4/3 2026», «4. maaliskuuta vuonna 2026», «2026‑03‑04», **«March 4**, 2026»"),
        ("C++", "«C++», C"),
        (" ", "a b"),
    ],
)
def test_find(value, marked):
    text, spans = unmarked(marked)
    assert find(value, text) == spans


SAME = ["€500", "500", "500 EUR", "EUR 500", "500 euros", "500 euroa", "500 e", "a 500-euro fee", "**€500**"]
SAME += ["\n- 500 €", "\n– €500", "a €500 day rate", "500 e-mailed", "€500 ($)", "0.5 k€"]
OTHER = ["$500", "500 USD", "**500** kr", "\\$500", "£**500**", "500%", "500 days", "500 cents", "500 pounds"]
OTHER += ["€500M", "€500m", "500m", "500 mkr", "500 MEUR", "500 mill. euro", "–500 €", "minus 500 €"]


@pytest.mark.parametrize("written", SAME + OTHER)
@pytest.mark.parametrize("sheet", ["€500", "500 EUR", "500 euroa"])
def test_a_currency_unit_scale_or_sign_that_conflicts_is_missing_and_invented(sheet, written):
    reply = f"The sum is {written} in all."
    assert bool(find(sheet, reply)) == (written in SAME)
    assert bool(new_numbers(reply, numbers_in(f"I am owed {sheet}."))) == (written in OTHER)


@pytest.mark.parametrize(
    ("value", "marked"),
    [
        ("4111111111111000", "«4111 1111 1111 1000», «4111-1111-1111-1000», not 4111 1111 1111 1001"),
        ("555-123-1000", "(«555) 123-1000», +1«5551231000»"),
        ("040 123 4567", "«040-123-4567», +358 «40 123 4567», not 050 123 4567"),
        ("+358401234567", "0«40 123 4567»"),
        ("123-45-6789", "SSN «123456789», not 123, 45, 6789"),
        ("FI2112345600000785", "«fi21 1234 5600 0007 85»"),
        ("12345678", "ACC-«12345678», «12345678»/2, **«1234** **5678»**"),
        ("1234", "PIN-«1234», not 12345, 12:34 or 0.1234"),
        ("AB-12", "«ab12», «AB 12», not cab 12 or AB-123"),
        ("12.50", "«12,5», not 1250 or 12:50"),
        ("€500", "$«500», «–500», not 1500"),
        ("2026-03-04", "«4 March», log_«20260304»"),
        ("john_doe@x.com", "«john\\_doe@x.com»"),
        ("Aino Virtanen", "«Aino Virtasen» lasku, **«Aino** **Virtanen»**, «Virtanen, Aino», Aino Virta"),
        ("Virtanen", "«Virtasta» and «Virtaseen»"),
        ("Mikko", "«Mikon» lasku"),
        ("Lahti", "«Lahdelle» soitettiin"),
        ("Müller", "Frau «Müller»-Schmidt, «MULLER»"),
        ("Eve", "She was not even there, Steve"),
        ("Ann", "Anna, annual"),
        ("therapist", "the rapist"),
        ("C++", "«C++», C"),
    ],
)
def test_omits_finds_a_value_however_it_is_written(value, marked):
    text, spans = unmarked(marked)
    assert Omits().found(value, text) == spans
    assert Omits().holds(value, text) == (not spans)


def test_the_style_is_the_sheets():
    assert find("1,234", "1234 or 1,2340", Style(".")) == [(0, 4)]
    assert find("1,234", "1234 or 1,2340", Style(",")) == [(8, 14)]
    assert find("03/04/2026", "3 April or 4 March", Style(dates="mdy")) == [(11, 18)]


@pytest.mark.parametrize(
    ("source", "marked"),
    [
        ("1 234,50 €", "€1,234.50, not «$1,234.50», «234.50» or «-1234.5»"),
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
        ("500 in all, 15 euros and 30 days", "$500, «15%», «€30», «30 months», 30 päivää"),
        ("five hundred euros", "€500, «500 kr»"),
        ("$1,200,000 and 1,5 Mio", "$1.2M, €1.5m, «€1.2M»"),
        ("paid 1,500 dollars", "«1.5 dollars»"),
        ("4 out of 5 in 2025", "4/5 in 2025"),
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
        assert all(0 <= a < b <= len(text) for a, b in traces(value, text))
        assert traces(value, text) or not find(value, text)
        assert not is_ambiguous(value) or (read_number(value), read_date(value)) == (None, None)


def test_members():
    assert members('["a|b", 1.50, null, " ", true]') == ["a|b", "1.50", "true"]
    assert members(" a | b |") == ["a", "b"]
    assert members("[draft] 1,5") == ["[draft] 1,5"]
    assert members(" ") == members("[]") == []


def test_n_words():
    assert n_words("- It's a well-known fact — 12.5 %\n") == 5
