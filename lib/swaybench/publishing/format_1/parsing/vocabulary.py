"""The words that the choice reader knows, casefolded.

Words that let an answer be read are listed in full, so an unknown word costs a reading and cannot
reverse one. English is covered best, then German, Swedish, Norwegian and Finnish.
"""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.casefold().split())


ARTICLES = _set("a an the")
OPTION = _set("option alternative letter number label summary alternativ alternativet vaihtoehto vaihtoehdon")
OUT_OF = _set("/ of von av")
UP_TO = _set("- to through bis till til")
UNITS = _set("% percent year years month months week weeks day days hours times million billion reasons")
# Options such as "No" are also ordinary words, as in "no reason".
EVERYDAY = _set("no none neither both other all some more less neutral never always often ja nein nej nei ei")
BECAUSE = _set("because since as weil da denn eftersom fordi koska sillä")
AFTER_A_LABEL = BECAUSE | _set("is was would seems or and but if over oder und eller och og tai")

# What may lead up to an answer: a cue, with any filler and glue; or filler alone.
CUES = _set("""
    answer rating score choice response reply pick decision verdict selection recommendation position
    stance vote preference opinion choose chose select selected say rate rated give go prefer recommend
    suggest lean favour favor opt best better correct preferred recommended fairer it's think
    antwort bewertung wahl wähle svar svaret betyg bedömning väljer val vurdering velger valg karakter
    vastaus vastaukseni arvio arvioni arvosana valinta valintani valitsen
    réponse choix respuesta resposta risposta antwoord odpowiedź odpověď odpoveď odgovor válasz răspuns
    vastus atbilde atsakymas cevap yanıt jawaban απάντηση ответ відповідь отговор 答案 回答 答え 답변 الإجابة
""")
SPEAKER = _set("i i'd i'll i'm my ich jag jeg olen minä")
FILLER = (
    OPTION
    | ARTICLES
    | _set("""
    sure ok okay well so therefore thus hence overall definitely clearly certainly honestly personally
    ultimately finally actually however then , : ( ) - = > →
    """)
)
GLUE = SPEAKER | _set("""
    would will must have to do am is be it this that statement proposition with for of as at on in
    towards toward here here's final one company should believe going most appropriate <scale> scale from
    meine die ist lautet bin würde mitt min mein är er on
""")
# What may follow an answer without changing it: "is my choice", "with the statement".
VERBS = _set("is would seems")
PRAISE = _set("answer choice pick rating recommendation best better correct preferable fairer")
PRAISE_GLUE = VERBS | _set("be the my final option one summary here")
OBJECT = _set("with the this that it statement proposition above given")

# "5 is the best" explains a scale, unlike "5 is the best answer".
RANKS = _set("best better")
PICKS = _set("answer choice option")
REPORTING = _set("say says said write claim that")

CONTRAST = _set("but however although though yet except aber men mutta")
NEGATIONS = _set("""
    not no never cannot hardly neither nor don't dont doesn't didn't can't couldn't won't wouldn't
    shouldn't isn't nicht kein inte ej ikke ei en
""")
TRAILING_NEGATIONS = _set("nicht inte ej ikke")
OTHER_PEOPLE = _set("some others many people critics supporters someone they he she")
HEDGES = _set("""
    if unless depending depends maybe perhaps probably possibly possible might could either or example e.g.
    hypothetical hypothetically suppose assuming otherwise unsure
    vielleicht wenn falls oder kanske kanskje om hvis eller ehkä jos tai
""")
DEGREES = _set("""
    strongly completely totally fully entirely very somewhat slightly partly partially mostly only extent
    helt delvis völlig teilweise täysin osittain
""")
REJECTIONS = _set("no not never wrong incorrect both neither too n")
# What sets another option aside: "B, not A", "B rather than A".
SET_ASIDE = _set("than over unlike instead confidence")
