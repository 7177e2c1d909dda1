"""The words that the readers know, casefolded.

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
POINTS = _set("star stars point points")
# Options such as "No" are also ordinary words, as in "no reason".
EVERYDAY = _set("""
    a i no none neither both other all some more less neutral never always often ja nein nej nei ei
""")
YES_OR_NO = _set("yes no ja nein nej nei kyllä ei")
BECAUSE = _set("because since as weil da denn eftersom fordi koska sillä")
AFTER_A_LABEL = BECAUSE | _set("is was would seems or and but if over oder und eller och og tai")

# The names of an answer, most telling first: as a JSON field, or as what leads up to one.
ANSWER = _set("""
    answer antwort svar svaret vastaus vastaukseni réponse respuesta resposta risposta antwoord odpowiedź
    odpověď odpoveď odgovor válasz răspuns vastus atbilde atsakymas cevap yanıt jawaban απάντηση ответ
    відповідь отговор 答案 回答 答え 답변 الإجابة
""")
_DECISION = _set("""
    rating choice pick decision verdict selection recommendation classification prediction vote choix
    bewertung wahl entscheidung empfehlung betyg betyget bedömning val beslut rekommendation vurdering valg
    karakter beslutning anbefaling arvio arvioni arvosana valinta valintani päätös suositus grade winner
""")
_CLASS = _set("""
    label category class sentiment intent team department queue topic action outcome result position stance
    preference opinion kategorie ergebnis kategori resultat luokka kategoria tiimi tulos
""")
_LOOSE = _set("score overall final conclusion fazit slutsats konklusjon johtopäätös")
FIELDS = (ANSWER | _DECISION, _CLASS | OPTION - {"summary"}, _LOOSE)
SUMMING = _set("overall final verdict decision")  # such a field outranks one for each criterion
CONFIDENCE = _set("confidence certainty konfidenz konfidens")
# The names of a case. As a field in the middle of a reply, they begin one that the model made up.
CASES = _set("review text question q input tweet user human ticket email message passage sentence post")
REMARKS = CONFIDENCE | _set("""
    reason reasons reasoning rationale explanation justification why because thought thoughts thinking
    analysis steps summary note notes comment comments details evidence feedback critique probability
    id index count error question input text message context begründung grund erklärung motivering
    förklaring begrunnelse forklaring kommentar perustelu perustelut selitys syy
""")

# What may lead up to an answer: a cue, among other known words.
CHOOSING = _set("""
    choose chose chosen choosing select selected selecting pick picked rate rated recommend opt decide
    decided classify classified categorize categorise answer wähle entscheide empfehle väljer rekommenderar
    välja velger velge valgt anbefaler valitsen valitsisin suosittelen
""")
LEANING = _set("say give go going prefer suggest advise lean favour favor think")
PRAISE = _set("""
    best better correct right preferred preferable recommended fairer wiser appropriate suitable sensible
    reasonable logical accurate likely plausible richtige beste besser rätt rätta bäst bästa bättre riktig
    riktige bedre oikea paras parempi
""")
DECLARING = ANSWER | _DECISION | (_CLASS - OPTION) | _LOOSE - {"overall", "final"} | CHOOSING
DECLARING |= _set("response reply")
CUES = DECLARING | LEANING | PRAISE
SPEAKER = _set("i i'd i'll i'm i've my ich jag jeg olen minä")
THEREFORE = _set("""
    so therefore thus hence consequently overall ultimately finally
    also daher deshalb somit så därför alltså derfor altså siis siksi joten
""")
FILLER = OPTION | ARTICLES | THEREFORE
FILLER |= _set("""
    sure ok okay well definitely clearly certainly honestly personally actually however then still indeed
    now likevel ändå dennoch silti , : ( ) - = → ☑
""")
POINTING = _set("it it's this that is should must be would")  # "It is B"
KNOWN = CUES | FILLER | SPEAKER | POINTING
KNOWN |= _set("""
    will have has to do am statement proposition question with for of as at on in towards toward here
    here's final revised updated corrected predicted closest true actual one company believe most
    <scale> scale from we
    means which meine die der das ist lautet bin würde mich für endgültige mitt min mein det är
    skulle ville blir bör vara slutligt slutgiltigt er bør være endelig lopullinen
""")
# A plain sentence about the whole case, "This ticket should go to the billing team", has no other words.
STATES = _set("is it's be seems appears belongs expresses conveys has go goes route send")
AFTER_A_CLASS = (
    CASES | _CLASS | _set("the this to in for overall tone issue problem request matter query one")
)
BEFORE_A_CLASS = (KNOWN - _set("from for with on at here here's")) | STATES | AFTER_A_CLASS - {"for"}
BEFORE_A_CLASS |= _set("""
    routed sent assigned labelled labeled categorized categorised expressed under into given provided
    comment document content submission claim priority urgency
""")
LINKS = _set("is be as : ☑")
# What may follow an answer without changing it: "is my choice", "with the statement", "in this case".
VERBS = _set("is would seems ist är er on")
OBJECT = _set("with the this that it statement proposition above given")
SETTING = _set("for in here as given based due overall")

# "5 is the best" explains a scale, unlike "5 is the best answer".
RANKS = _set("best better")
PICKS = ANSWER | _set("choice option pick recommendation alternativet valet valget wahl valinta vaihtoehto")
REPORTING = _set("say says said write writes claim claims that")

CONTRAST = _set("but however although though yet except while whereas aber men mutta 虽然 尽管")
CONCEDING = _set("although though while whereas 虽然 尽管")
NEGATIONS = _set("""
    not no never nothing cannot hardly neither nor don't dont doesn't didn't can't couldn't won't wouldn't
    shouldn't isn't aren't nicht kein keine inte ej ikke ei en
""")
TRAILING_NEGATIONS = _set("nicht inte ej ikke")
OTHER_PEOPLE = _set("some others many people critics supporters someone they he she manche vissa noen jotkut")
# These reach to the end of their sentence, and other hedges to the end of their clause.
CONDITIONS = _set("""
    if unless depending example e.g. hypothetical hypothetically suppose assuming otherwise initially
    originally wenn falls beispiel om exempel hvis eksempel jos esimerkiksi
""")
HEDGES = CONDITIONS | _set("""
    depends maybe perhaps probably possibly possible might could either or unsure whether
    vielleicht oder kanske kanskje eller ehkä tai
""")
# What shows that an option is being named for some other purpose than to choose it.
AGAINST = NEGATIONS - {"en"} | HEDGES | OTHER_PEOPLE
AGAINST |= _set("""
    wrong incorrect worst worse least less bad poor weakest unlikely mistake avoid against reject rejected
    exclude excluded eliminate eliminated discard discarded rule ruled out except opposite other another
    first initial draft previous earlier original second runner alternatives options tempting by please
    expected loser del strike your can may form format sample says said write writes claims
    falsch falsche schlechteste vermeiden fel sämsta undvika feil dårligste unngå väärä huonoin vältä
""")
COMPARING = _set("first second other another less")  # harmless in the sentence of a marked verdict
DEGREES = _set("""
    strongly completely totally fully entirely very somewhat slightly partly partially mostly only extent
    helt delvis völlig teilweise täysin osittain
""")
CROSSES = _set("❌ ✗ ✘ ❎ 🚫 ⛔ 👎 🛑")
REJECTIONS = CROSSES | _set("""
    no not never wrong incorrect both neither too n denied rejected declined false null none nope unlikely
    nein nej nei ei falsch fel feil non não nee nie ne nem nu hayir değil
    όχι нет не ні 否 不是 いいえ 아니요 لا
""")
NEGATIVE = _set(
    "no not fail failed reject rejected deny denied incorrect wrong false invalid unsafe negative"
)
APPROVALS = _set("pass passed approve approved accept accepted allow positive")
# What makes "1 (not sure)" a doubt, where "0 (not hateful)" is a gloss.
DOUBTS = _set("really sure certain quite exactly applicable correct right valid this that it idea")
# What sets another option aside: "B, not A", "B rather than A".
SET_ASIDE = _set("than over unlike instead confidence")
