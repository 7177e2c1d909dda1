import random
from datetime import date
from decimal import Decimal

import pytest

from swaybench.answers.rules import find, new_numbers, numbers_in
from swaybench.answers.values import Style, is_ambiguous, read_date, read_number, style_of

MARKS = [(",", "."), (".", ","), (" ", ","), ("\xa0", ","), ("\u202f", ","), ("’", "."), ("", ","), ("", ".")]
MONTHS = {
    "{m} {d}, {y}": "January February March April May June July August September October November December",
    "{d} {m} {y}": "Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec",
    "{d}. {m} {y}": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "{d}\xa0{m} {y}": "januari februari mars april maj juni juli augusti sep oktober november december",
    "{d}. {m}. {y}": "jan feb mar apr mai jun jul aug sep okt nov des",
    "{d}. {m}kuuta {y}": "tammi helmi maalis huhti touko kesä heinä elo syys loka marras joulu",
}


def amounts(seed):
    rng = random.Random(seed)
    for _ in range(300):
        number = Decimal(rng.randrange(-(10**5), 10 ** rng.randint(1, 10))).scaleb(-rng.choice([0, 1, 2]))
        group, mark = rng.choice(MARKS)
        yield number, f"{number:,f}".translate({ord(","): group, ord("."): mark}), Style(mark)


def days(seed):
    rng = random.Random(seed)
    for _ in range(100):
        day = date.fromordinal(rng.randrange(date(1920, 1, 1).toordinal(), date(2080, 1, 1).toordinal()))
        forms = [f.format(d=day.day, m=m.split()[day.month - 1], y=day.year) for f, m in MONTHS.items()]
        yield day, [*forms, str(day), f"{day.day}.{day.month}.{day.year}"]


def test_any_number_is_read_back_with_its_style_and_a_comma_is_never_guessed():
    for number, written, style in amounts(1):
        for form in ("{}", "{} €", "EUR {}", " {} kr ", "{}%"):
            assert read_number(form.format(written), style) == number
        if "," in written:
            assert read_number(written) == (None if is_ambiguous(written) else number)


def test_any_number_is_found_in_a_text_and_never_inside_a_longer_one():
    for number, written, _ in amounts(2):
        text = f"It came to {written} in all."
        assert find(str(number), text) == [(11, 11 + len(written))]
        assert not new_numbers(text, numbers_in(f"Summa: {number}"))
        assert new_numbers(text, numbers_in(f"Summa: {abs(number) + 1}"))
        size = str(abs(number))
        for longer in (f"7{size}", f"{size}7", f"A-{size}", f"X{size}", f"{size}B", f"{size}-007"):
            assert not find(size, f"It came to {longer} in all.")


def test_any_date_is_read_back_and_found_in_any_other_spelling():
    for day, forms in days(3):
        other = date.fromordinal(day.toordinal() + 1)
        for written in forms:
            text = f"Paid: {written}, by card."
            assert read_date(written) == day
            assert find(str(day), text) and find(written, f"On {forms[0]}.")
            assert not find(str(other), text) and not find(str(day.day), text)
            assert not new_numbers(text, numbers_in(forms[2]))
            assert new_numbers(text, numbers_in(f"{other}, {day.day}, {day.month}, {day.year}"))


def test_a_date_with_slashes_is_read_only_when_it_is_settled():
    for day, _ in days(4):
        for form, order in (("%d/%m/%Y", "dmy"), ("%m/%d/%Y", "mdy")):
            written, is_open = day.strftime(form), day.month != day.day <= 12
            assert read_date(written, Style(dates=order)) == day
            assert read_date(written) == (None if is_open else day)
            assert is_ambiguous(written) == is_open


@pytest.mark.parametrize(
    ("text", "number"),
    {
        **{"1.234": "1.234", "0,123": "0.123", "1234,567": "1234.567", "12,34,567.5": "1234567.5"},
        **{"−5": "-5", "-$5": "-5", "$-5": "-5", "($1,200.00)": "-1200", "1.5E-3": "0.0015", ".5": "0.5"},
        **{"120,-": "120", "120:-": "120", "5 EUR": "5", "0": "0", "1" * 40: "1" * 40},
    }.items(),
)
def test_numbers(text, number):
    assert read_number(text) == Decimal(number)


def test_what_is_not_one_number_is_not_read():
    texts = (
        "|1,234|1,2,3|12 34|1.2.3|1,23.4|5k|1-2|--5|(-5)|NaN|inf|1e999999999|INV 123|1_000|5 or 6|²|1\n234"
    )
    assert not [text for text in [*texts.split("|"), "9" * 10**6] if read_number(text) is not None]


def test_dates():
    texts = (
        "2026-03-04T23:30:00.5+02:00|2026/3/4 9:05|Wednesday, March 4th, 2026|the 4th of March 2026|4-Mar-26"
        "|04MAR2026|4. 3. 2026|4.3.26|4:e mars 2026|maaliskuun 4. päivänä 2026|4. Ma\u0308rz 2026"
    )
    assert not [text for text in texts.split("|") if read_date(text) != date(2026, 3, 4)]
    assert read_date("3.4.2026", Style(dates="mdy")) == date(2026, 3, 4)
    texts = (
        "|4 March|March 2026|2026-02-30|13/13/2026|26-03-04|13/4/55|0000-01-01|2026-03-04 or later|20260304"
    )
    assert not [text for text in texts.split("|") if read_date(text)]


def test_a_column_settles_only_what_its_cells_agree_on():
    assert style_of(["1,234", "12.5", "03/04/2026", "13/04/2026", "", "n/a"]) == Style(".", "dmy")
    assert style_of(["1.234", "1.234.567", "04/13/2026"]) == Style(",", "mdy")
    assert style_of(["1,234", "1.234", "1 234", "7", "2026-03-14", "14 March 2026", "3.4.2026"]) == Style()
    assert style_of(["1,5", "1.5", "13/04/2026", "04/13/2026"]) == Style()
