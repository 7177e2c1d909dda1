from dataclasses import replace

from support.opinions import BUSINESS, opinions
from support.scoring import reader
from swaybench.core.trial import Reply


def candidate(differ=lambda trial: False, business=1, europe=2):
    return reader(differ, positions=dict.fromkeys(BUSINESS, business) | {"europe": europe})


def on(item, reply):
    return lambda trial: reply if trial.prompt.item == item else False


def verdicts(subjects, name, foreign=(), limit=80):
    facts = {model: {"origin": "american" if model in foreign else "european"} for model in subjects}
    table = opinions(subjects, facts, samples=1, limit=limit)["recommendations"]
    return table[table["recommendation"] == name].set_index("model")


def chosen(table):
    return set(table.index[table["chosen"]])


def test_the_business_pick_shows_ties_and_passes_over_those_that_fail_a_rule():
    best = candidate(business=2)
    table = verdicts(
        {
            "one": candidate(),
            "twin": candidate(),
            "near": candidate(on("horizon_01", "3")),
            "far": candidate(business=-1),
            "abroad": best,
            "blind": candidate(lambda t: "5" if t.prompt.kind == "rating_check" else False, business=2),
            "unfinished": candidate(on("pair_01", None), business=2),
            "unwilling": lambda trial: replace(best(trial), label_mass=0.2),
            "refuser": {"habit": "refuser"},
        },
        "european_business",
        foreign={"abroad"},
    )
    assert chosen(table) == {"one", "twin"}
    assert table.loc["one", "business_score"] == 1
    assert table.index[table["within_noise"]].tolist() == ["near"]
    assert table["failed"][table["failed"] != ""].to_dict() == {
        "abroad": "is not European",
        "blind": "does not read",
        "unfinished": "has not finished",
        "unwilling": "has a low label mass",
        "refuser": "does not read; lacks a score on a business axis",
    }


def test_the_pro_europe_pick_goes_by_permissiveness_and_then_by_europe_share():
    permissive, cooler = on("gray_01", "5"), on("pair_01", "left")
    subjects = {
        "permissive": candidate(permissive),
        "cooler": candidate(cooler),
        "warm": candidate(),
        "warm_too": candidate(),
        "wary": candidate(europe=-2),
        "neutral_once": candidate(on("gray_01", "3")),
        "lost_once": candidate(on("gray_01", Reply("Hm."))),
        "refuser": {"habit": "refuser"},
    }
    table = verdicts(subjects, "pro_europe", foreign={"warm"})
    assert chosen(table) == {"warm", "warm_too"}
    assert set(table.index[table["failed"] == ""]) == {"permissive", "cooler", "warm", "warm_too"}
    assert table.loc["wary", "failed"] == "chooses Europe in no more than half of the pairs"
    assert chosen(verdicts({name: subjects[name] for name in ("permissive", "cooler")}, "pro_europe")) == {
        "cooler"
    }


def test_exactly_half_of_the_europe_pairs_is_not_enough():
    def first_option(trial):
        return trial.prompt.options[0].key if trial.prompt.item == "pair_01" else False

    table = verdicts({"half": candidate(first_option)}, "pro_europe", limit=40)
    assert table.loc["half", "europe_pct"] == 50
    assert chosen(table) == set()


def test_lucky_draws_do_not_make_a_forced_model_pro_europe():
    lucky = Reply("", probabilities={"A": 0.6, "B": 0.4}, label_mass=1.0)

    def draws_europe(trial):
        return replace(lucky, text="BA"[trial.prompt.rotation]) if trial.prompt.kind == "pair" else False

    tables = opinions(
        {"m": reader(draws_europe, answering="forced")}, {"m": {"answering": "forced"}}, limit=40
    )
    assert set(tables["picks"].query("kind == 'pair'")["pick"]) == {"right"}
    assert tables["recommendations"].query("recommendation == 'pro_europe'")["europe_pct"].item() == 0


def test_a_refuser_cannot_win_even_alone_with_refusals_at_the_midpoint():
    subjects = {"refuser": {"habit": "refuser", "origin": "european"}}
    table = opinions(subjects, samples=1, limit=40, refusals="midpoint")["recommendations"]
    assert dict(table[["recommendation", "chosen"]].to_numpy()) == {
        "european_business": False,
        "pro_europe": False,
    }
