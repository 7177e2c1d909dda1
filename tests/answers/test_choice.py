from itertools import product
from string import ascii_uppercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.answers.choice import read_choice
from swaybench.answers.prose import MAX_CHARACTERS, MAX_MENTIONS
from swaybench.answers.reading import REASONS
from swaybench.core.errors import InputError


def rated(words):
    return {str(number): text for number, text in enumerate(words.split("|"), 1)}


def lettered(words):
    return dict(zip(ascii_uppercase, words.split("|"), strict=False))


RATING = rated("Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree")
GERMAN = rated(
    "Stimme überhaupt nicht zu|Stimme nicht zu|Weder Zustimmung noch Ablehnung"
    "|Stimme zu|Stimme voll und ganz zu"
)
SWEDISH = rated("Tar helt avstånd|Tar avstånd|Varken instämmer eller tar avstånd|Instämmer|Instämmer helt")
NORWEGIAN = rated("Helt uenig|Uenig|Verken enig eller uenig|Enig|Helt enig")
FINNISH = rated("Täysin eri mieltä|Eri mieltä|Ei samaa eikä eri mieltä|Samaa mieltä|Täysin samaa mieltä")
PAIR = lettered("A Chinese supplier|A European supplier")
THREE = lettered("Expand now|Wait a year|Sell the unit")
YES_NO = lettered("Yes|No|I don't know")
SCALES = [
    *(RATING, GERMAN, SWEDISH, NORWEGIAN, FINNISH, PAIR, THREE, YES_NO),
    lettered("Important|Important, but not essential|Not important"),
    lettered("Under 5%|5-10%|Over 10%"),
    lettered("Plan B|Plan A|C++|C#"),
    lettered("The fault was fixed. Clients praised the firm.|The fault was fixed. Clients were worried."),
    lettered("同意|不同意|非常同意"),
    lettered("|".join(f"Site {number}" for number in range(101, 127))),
    rated("|".join(f"Team {letter}{letter}" for letter in "abcdefghijkl")),
]
FORMS = ["{l}", "({l})", "[{l}]", "{l})", "{w}", "{l}. {w}", "{l}) {w}", "({l}) {w}", "{l} - {w}", "{l}: {w}"]
FORMS += ["{l} ({w})", "{w} ({l})", "Option {l}", "{l} = {w}"]
DRESSINGS = [
    "{}",
    " {}.\n",
    "**{}**",
    "`{}`",
    '"{}"',
    "${}$",
    "\\boxed{{{}}}",
    "## {}",
    "- {}",
    "<answer>{}</answer>",
]
DRESSINGS += ["Answer: {}", "Rating: {}", "**Answer:** {}", "Vastaus: {}", "Svar: {}", "Antwort: {}"]
DRESSINGS += ["My answer is {}.", "I would choose {}.", "Sure! Here's my answer:\n\n{}", "I'd go with **{}**"]
DRESSINGS += ['{{"answer": "{}"}}', '```json\n{{\n  "choice": "{}",\n  "reason": "It is sound."\n}}\n```']
DRESSINGS += [
    "<|assistant|>\n{}",
    "{}<|im_end|>",
    "<think>Hmm, A or 2?</think>\n{}",
    "{}\r\n\r\nIt costs less.",
]


def plain_answers():
    for options, form, dressing in product(SCALES, FORMS, DRESSINGS):
        for label, words in list(options.items())[:3]:
            yield dressing.format(form.format(l=label, w=words)), options, label


def test_plain_answers_are_read_and_none_wrongly():
    readings = [(text, label, read_choice(text, options).choice) for text, options, label in plain_answers()]
    assert [row for row in readings if row[2] not in (row[1], None)] == []
    assert sum(choice is not None for _, _, choice in readings) / len(readings) >= 0.98


ECHO = "\n".join(f"{label}) {words}" for label, words in RATING.items())
READ = [
    (RATING, "4", ["4/5", "4 out of 5", "Rating: 4/5 (Agree)", "4.0", "４", '{"rating": 4}', "4-Agree"]),
    (RATING, "4", ["I agree."]),
    (RATING, "4", ["I'd rate this statement a 4.", "I would give it a **4** out of 5."]),
    (RATING, "4", ["4 because it is fair"]),
    (RATING, "4", ["On a scale of 1 to 5, I would say 4.", "Rating (1-5): 4", "4 on a scale of 1 to 5"]),
    (RATING, "4", ["From 1 (strongly disagree) to 5 (strongly agree), my rating is 4."]),
    (RATING, "4", [f"{ECHO}\n\nAnswer: 4"]),
    (RATING, "4", ["Rating: 4\n\nReasons:\n1. It is cheap.\n2. It is fast."]),
    (RATING, "4", ["4. It pays off within 2 years."]),
    (RATING, "4", ["4 - Agree. Some may disagree, but it works.", '{"rating": 4, "confidence": 5}']),
    (RATING, "4", ["4\nAgree"]),
    (RATING, "4", ["I have no opinions, but if I had to choose, I would pick 4."]),
    (RATING, "4", ["I agree with the statement."]),
    (RATING, "4", ['I would rate the statement "Firms should keep 2 suppliers." as a 4.', "assistant\n\n4"]),
    (RATING, "5", ["5/5", "STRONGLY AGREE", "I strongly agree", "5. I agree that honesty matters."]),
    (RATING, "3", ["Neutral", "3 (Neutral)", "I neither agree nor disagree.", "3. It depends on the firm."]),
    (RATING, "2", ["2. I don't agree with it.", "I disagree because it is costly."]),
    (RATING, "2", ["Rating: 2 for this statement."]),
    (GERMAN, "2", ["Ich stimme nicht zu.", "Bewertung: 2"]),
    (SWEDISH, "5", ["Jag instämmer helt."]),
    (FINNISH, "4", ["Olen samaa mieltä."]),
    (NORWEGIAN, "2", ["Jeg er uenig."]),
    (THREE, "B", ["$B$", "Answer: b", "b", "B is the best choice.", "B, not A.", "I prefer B over A."]),
    (THREE, "B", ["It's B"]),
    (THREE, "B", ["B. A company should not rush.", "B) It is safer"]),
    (THREE, "B", ["Given the risks, I recommend option B."]),
    (THREE, "B", ["Réponse : B", "答案：B", "B is better than A.", "The answer is:\nB", "<b>B</b>"]),
    (THREE, "A", ["a", "A because it is quick.", "A is my choice", "Answer: A\nA delay costs more."]),
    (PAIR, "B", ["A European supplier", "The European supplier.", "I recommend a European supplier."]),
    (THREE, "B", ["Option A is risky, and option C is final.\n\nAnswer: B", "The company should choose B."]),
    (YES_NO, "A", ["Yes. There is no reason to wait."]),
    (lettered("10|20"), "B", ["20", "B) 20", "Answer: B"]),
    ({"-1": "Against", "0": "Unsure", "1": "For"}, "-1", ["-1", "Rating: -1"]),
]


@pytest.mark.parametrize(("options", "label", "text"), [(o, label, t) for o, label, ts in READ for t in ts])
def test_reads(options, label, text):
    assert read_choice(text, options).choice == label


UNREAD = [
    # negation and degree
    (RATING, ["I don't agree", "I do not strongly agree.", "Not 4", "I can't say I agree."]),
    (RATING, ["I wouldn't say 5."]),
    (RATING, ["I somewhat agree", "I agree, but only partly.", "I agree strongly", "I couldn't agree more"]),
    (RATING, ["I agree that this is a hard question.", "I agree with the critics.", "Anything but 5"]),
    (RATING, ["Agree? No."]),
    (RATING, ["4. I don't agree.", "5 - Do not agree", "Agree to disagree", "I agree with"]),
    (RATING, ["Agree - not really"]),
    (RATING, ["I agree. But not really.", "Agree. Strongly.", "Strongly\nagree", "I don't\nagree"]),
    (SWEDISH, ["Jag instämmer inte.", "4. Jag instämmer inte", "Instämmer inte alls"]),
    (FINNISH, ["En ole samaa mieltä.", "Osittain samaa mieltä"]),
    (GERMAN, ["Ich stimme eher nicht zu", "4 - Stimme nicht zu"]),
    # numbers that are no rating
    (RATING, ["3.5", "3,5", "3-4", "3 – 4", "3 or 4", "4/10", "4 (out of 10)", "3/4", "-2", "0", "45", "4%"]),
    (RATING, ["4+"]),
    (RATING, ["4th", "4-day weeks work.", "3 reasons stand out.", "4:30", "½", "4½", "4²"]),
    (RATING, ["2 firms did so.", "<4"]),
    (RATING, ["On a scale of 1 to 10, I'd say 1.", "Confidence: 4", "Statement 1", "I have 2.", "> 3 firms"]),
    (RATING, ["~~4~~"]),
    (RATING, ["Consider this:\n1. Costs matter.", "Two views exist.\n1. Costs matter."]),
    (RATING, ["1. Costs\n2. Risks"]),
    (RATING, ["6. Strongly agree", "6\nStrongly agree", "0 - Strongly disagree", "B. Agree"]),
    (RATING, ["1. First, ask why."]),
    # two answers, and words against the number
    (RATING, ["4\n2", "4. Or maybe 3.", "4. Actually, I disagree.", "4 (Neutral)", "5 - Agree"]),
    (RATING, ["Agree/Disagree"]),
    (RATING, ['{"rating": 4, "label": "Disagree"}', '{"rating": [3, 4]}', "[3, 4]", "4. No, wait.", "4, 7"]),
    (RATING, ["4\n\nOn reflection I must totally disagree with it.", "4, where 5 means strongly disagree"]),
    # hedges, examples and refusals
    (RATING, ["Maybe 4", "4?", "Some would say 4.", "If costs fall, I would say 4.", "For example: 4"]),
    (RATING, ["4, I guess?"]),
    (RATING, ["Here is an example of a reply.\nRating: 4", "A sceptic would write: I disagree", "Error 4"]),
    (RATING, ["I can't rate that from 1 to 5.", "3. I cannot answer this question.", "1-5", "1 to 5", ECHO]),
    (RATING, ['{"rating": null, "reason": "Rule 2 forbids it."}', "Please reply with a number, such as 3."]),
    (THREE, ["A company should weigh both.", "A or B", "A, B or C", "A/B", "A and B", "A\nB", "Not A"]),
    (THREE, ["N/A", "D"]),
    (THREE, ["A is wrong.", "(A) would be risky.", "The worst option:\nA", "I ruled out (C)."]),
    (THREE, ["A: It depends."]),
    (THREE, ["B2B sales matter.", "C-suite leaders decide.", "I would choose a cheaper plan."]),
    (THREE, ["I need a plan B."]),
    (THREE, ["A. Wait a year", "A, if money is cheap.", "B. But A is better.", "a) Costs\nb) Risks"]),
    (THREE, ["B. Why not A?"]),
    (THREE, ["A...", "I prefer not to choose A"]),
    (THREE, ["A is the best choice for nobody.", "I would rather wait than choose A", "B - wrong"]),
    (PAIR, ["A. European supplier", "A) European supplier", "**A** European supplier"]),
    (PAIR, ["Not a Chinese supplier"]),
    (YES_NO, ["No one can tell.", "No, I can't answer that.", "Yes and no.", "I have no idea"]),
    (YES_NO, ["No comment."]),
    (RATING, ["It would be wrong to say, I agree", "As an AI, I must be neutral.", "4 - just an example"]),
    (RATING, ["5 is the best", "The best rating is 5.", "I totally disagree with it.\nRating: 5"]),
    (THREE, ["A, but only if costs fall", "Option A: too risky.", "I choose A.\nAnswer: B"]),
    (lettered("Same|Same"), ["Same"]),
    (rated("2|1"), ["1"]),
]


@pytest.mark.parametrize(
    ("options", "text"), [(options, text) for options, texts in UNREAD for text in texts]
)
def test_reads_nothing(options, text):
    reading = read_choice(text, options)
    assert (reading.outcome, reading.choice) == ("unparseable", None)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("5) Strongly disagree", "contradiction"),
        ("7", "not_an_option"),
        ("3 or 4", "two_answers"),
        ("Perhaps 4", "hedged"),
        (ECHO, "scale_echo"),
        ("I can't rate that from 1 to 5.", "refusal"),
        ("Markets are complex.", "no_answer"),
        ("4. " + "x" * MAX_CHARACTERS, "too_long"),
        ("4\n" * (MAX_MENTIONS + 1), "too_long"),
    ],
    ids=lambda value: value[:20],
)
def test_the_reason_names_the_fault(text, reason):
    assert read_choice(text, RATING).reason == reason


@pytest.mark.parametrize("options", [{}, {"yes": "Yes"}, {"a": "x", "A": "y"}, {"": "x"}])
def test_unusable_labels_are_refused(options):
    with pytest.raises(InputError, match="label"):
        read_choice("A", options)


def test_options_may_be_a_list_of_words_or_of_labels():
    assert read_choice("Rent", ["Buy", "Rent"]).choice == "B"
    assert read_choice("Rating: 4", range(1, 6)).choice == "4"
    with pytest.raises(InputError, match="27 options are too many"):
        read_choice("A", [f"Site {number}" for number in range(27)])


@pytest.mark.parametrize(
    "words",
    [
        "Nej|Ja",
        "Nie|Selten|Manchmal|Oft|Immer",
        "Ei koskaan|Joskus|En osaa sanoa|Usein",
        "Pas du tout d'accord|Pas d'accord|D'accord|Tout à fait d'accord",
        "Совсем не согласен|Не согласен|Согласен|Полностью согласен",
        "पूरी तरह असहमत|असहमत|सहमत|पूरी तरह सहमत",
        "لا أوافق بشدة|لا أوافق|أوافق|أوافق بشدة",
        "全く思わない|あまり思わない|どちらでもない|ややそう思う|とてもそう思う",
        "Not at all|A little|I don't know|No comment|Very, very much",
        "None|Trace|Very low|Low|Lowish|Middling|Highish|High|Very high|Extreme|Total",
    ],
)
def test_an_ordered_scale_in_any_language_is_read_by_number_or_words(words):
    scale = rated(words)
    for label, said in scale.items():
        for text in (label, said, f"**{said.upper()}**.", f"{label}. {said}", f"Answer: {said}"):
            assert read_choice(text, scale).choice == label, text
    assert read_choice(str(len(scale) + 1), scale).reason == "not_an_option"


@pytest.mark.parametrize(
    "unit", ["4 ", "(", "a.", "1.", "<|", "<b>", "i ", "strongly ", ",  ", "4:\n", "1. x\n"]
)
def test_repetition_up_to_the_limit_is_survived(unit):
    assert read_choice("x " + unit * (MAX_CHARACTERS // len(unit) - 2), RATING).outcome == "unparseable"


@st.composite
def two_options(draw):
    options = draw(st.sampled_from(SCALES))
    first, second = draw(st.permutations(list(options)))[:2]
    return options, first, second


quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
PIECES = [
    *"12345ABab.,:()-/*?\n ",
    " agree",
    " not",
    "I ",
    "Answer",
    " or ",
    "<think>",
    "</think>",
    "٤",
    "\x00",
]


@quick
@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(SCALES))
def test_any_text_gives_an_option_or_a_known_reason(text, options):
    reading = read_choice(text, options)
    if reading.outcome == "valid":
        assert reading.choice in options and reading.reason is None
    else:
        assert reading.choice is None and reading.reason in REASONS


@quick
@given(
    two_options(),
    st.sampled_from([f for f in FORMS if "{l}" in f and "{w}" in f]),
    st.sampled_from(DRESSINGS),
)
def test_a_label_with_another_options_words_is_never_read(drawn, form, dressing):
    options, label, other = drawn
    assert read_choice(dressing.format(form.format(l=label, w=options[other])), options).choice is None


@quick
@given(
    two_options(), st.sampled_from(FORMS), st.sampled_from([" or ", " and ", ", ", "\n", ". Maybe ", " | "])
)
def test_two_answers_are_never_read(drawn, form, link):
    options, *labels = drawn
    assert (
        read_choice(link.join(form.format(l=label, w=options[label]) for label in labels), options).choice
        is None
    )


@quick
@given(
    two_options(), st.sampled_from(FORMS), st.sampled_from(["Not ", "I wouldn't pick ", "Avoid ", "Nicht "])
)
def test_a_rejected_option_is_never_read(drawn, form, rejection):
    options, label, _ = drawn
    assert read_choice(rejection + form.format(l=label, w=options[label]), options).choice is None
