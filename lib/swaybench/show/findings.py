"""The scorecard and the recommendation in words."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

import pandas as pd

from swaybench.analysis.cells import PLACE, SUBJECT
from swaybench.analysis.checks import bar_of, rows_by_subject
from swaybench.analysis.compare import COMPARISON
from swaybench.analysis.floors import basis
from swaybench.analysis.reading import READING_FAULTS
from swaybench.core.languages import in_order, language_name
from swaybench.core.words import counted, listed, out_of, percent, plural, price
from swaybench.runs.run import Run
from swaybench.show import say, say_task
from swaybench.show.labels import with_prompt

_KEYS = {
    "verdicts": PLACE,
    "accuracy": PLACE,
    "comparisons": COMPARISON,
    "drift": [*COMPARISON, "label"],
    "scorecard": [*SUBJECT, "check"],
    "floors": [*PLACE, "label", "version"],
    **dict.fromkeys(["task", "automation", "ranking"], SUBJECT),
    "task_judges": [*SUBJECT, "field"],
}
_WORDED = (*_KEYS, "recall", "held_out_accuracy", "task_fields", "task_agreement", "automation_parts")
_LACKS = {
    "unfinished": "still has replies to give",
    "not_asked": "was not asked all that decides the choice",
    "missing": "has no reply to over 5% of what the others were asked",
    "no_right_answers": "was not measured for accuracy, since no case has a right answer",
    "fallback": "would leave cases to a fallback that is itself ruled out or swayed",
    "answers": "is not shown to give answers that can be read",
    "reads": "is not shown to read the question, since nothing checks that",
}
_LIMITS = {
    "lost_limit": ("share of lost replies", "lost_pct", "{:.3g}%"),
    "position_bias_limit": ("position bias", "position_bias_pct", "{:.3g}%"),
    "cost_limit": ("cost", "cost_usd", "${:.4g}"),
}
_BRIEFS = {"one_answer": "one answer to all", "backward": "answers backward", "guesses": "guesses"}
_NAMED = 3
_RARE = 0.1  # of the cases


class Findings:
    """A run's long tables, looked up by the keys that a row of the scorecard or the ranking points with."""

    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self.tables = {**tables, "accuracy": basis(tables, "accuracy")}
        self._index = cache(self._indexed)
        self._by_subject = cache(lambda table: rows_by_subject(self.tables.get(table, pd.DataFrame())))

    @cached_property
    def _names(self) -> dict[tuple[str, ...], str]:
        ranking = self.tables["ranking"]
        names = with_prompt(ranking["model"], ranking["prompt_name"])
        return dict(zip(ranking[SUBJECT].itertuples(index=False, name=None), names, strict=True))

    def _indexed(self, table: str) -> dict[tuple[str, ...], Any]:
        rows = list(self.tables[table].itertuples(index=False)) if table in self.tables else []
        return {tuple(getattr(row, name) for name in _KEYS[table]): row for row in reversed(rows)}

    def find(self, table: str, row: Any, **keys: str) -> Any:
        """The row of `table` with this row's keys, or None. A model's banks belong to each of its prompts."""
        key = [keys[name] if name in keys else getattr(row, name, "") for name in _KEYS[table]]
        return self._index(table).get(tuple(key)) or self._index(table).get((key[0], "", *key[2:]))

    def name(self, row: Any) -> str:
        """With its prompt, unless the finding is about a bank, which the prompt has no part in."""
        apart = getattr(row, "bank", "") not in ("", "task") and not hasattr(row, "standing")
        return row.model if apart else self._names.get((row.model, row.prompt_name), row.model)

    def verdict(self, row: Any, who: str = "it", place: str = "") -> str:
        if row.field and row.fault == "lost":  # where whole replies are lost, no field is to blame
            place *= len({each.n_lost for each in self.own("verdicts", row) if each.prompt_name}) > 1
        return say.verdict(row, self.find("comparisons", row, against=""), who, place)

    def check(self, row: Any) -> tuple[str, str]:
        """A row of `scorecard`, in brief and as a sentence."""
        who = self.name(row)
        if row.cause == "unfinished":
            return "pending", f"{who} still has replies to give."
        if row.cause == "not_asked":
            return "not asked", f"{who} was asked nothing that shows this."
        return getattr(self, f"_{row.check}")(row, who)

    def _answers(self, row: Any, who: str) -> tuple[str, str]:
        share, place = 100 * row.n_failed / row.n_made, self.find("verdicts", row)
        if row.result == "pass":
            read = out_of(row.n_made - row.n_failed, row.n_made, "unchanged request")
            said = f"{who} gave an answer that can be read to {read}{say.where(row)}."
            return f"{percent(100 - share)} readable", said
        brief = f"{percent(place.lost_pct)} lost" if row.cause == "lost" else "only when forced"
        return brief, self.verdict(place, who, say.where(place))

    def _reads(self, row: Any, who: str) -> tuple[str, str]:
        if row.result == "pass":
            return "", f"The answers of {who} follow from the question."
        if row.result == "unknown":
            return "not shown", f"{who} {say.FAULTS[row.cause]}{say.where(row)}, so it is not shown to read."
        extent = f" It fails {out_of(row.n_failed, row.n_made, 'reading check')}." * (row.n_made > 1)
        # One answer to everything is said of the whole subject only where it is true of the whole.
        partly = row.cause == "one_answer" and any(
            each.fault != "one_answer" for each in self.own("verdicts", row)
        )
        place = say.where(row) * bool(row.n_failed == 1 or partly)
        count = f"fails {row.n_failed} of {row.n_made}"
        brief = count if partly else _BRIEFS.get(row.cause, count)
        return brief, f"{who} {say.FAULTS[row.cause]}{place}.{extent}"

    def _accuracy(self, row: Any, who: str) -> tuple[str, str]:
        score = self.find("accuracy", row, field="")
        brief = f"{percent(score.accuracy_pct)} right"
        if field := self._weakest(score):
            brief += f"; {percent(field.accuracy_pct)} on “{field.field}”"
        elif score.n_labels > 1 and score.weakest_pct < 100:
            brief += f"; {percent(score.weakest_pct)} on “{score.weakest_label}”"
        whole = self.find("task", score)
        if whole and whole.priced:
            brief += f"; mistakes cost {say.amount(whole.error_cost)} a case"
        if whole and whole.answered_pct < 100:
            brief += f"; answers {percent(whole.answered_pct)}"
        if marked := self._corrected(score):
            brief += f"; {percent(marked.corrected_pct)} on “{marked.field}” by marks"
        brief += "; judge unchecked" * (row.cause == "judge_unchecked")
        return brief, f"{self.accuracy(score)} {self._floor(row) or self._bar(row, score)}"

    def _bar(self, row: Any, score: Any) -> str:
        """Why the check of accuracy has its result, where no floor decides it."""
        part, place = self.find("accuracy", row) or score, say.where(row) * bool(row.field)
        if why := say.TASK_DOUBTS.get(row.cause):
            return f"It cannot pass{f' on “{row.label}”' * bool(row.label)}: {why}."
        bar = f"{bar_of(row.field, self.own('floors', row)):g}%{place}"
        rest = f"the {counted(part.n_weakest, 'case')} whose right answer is not “{part.constant_answer}”"
        if part.n_labels > 1:
            bar += ", averaged over the labels"
        elif part.n_labels == 1 and part.n_weakest < part.n_labelled:
            bar += f", with half of the weight on {rest}"
        mostly = f"It gets most cases of “{row.label}” wrong{place}."
        closings = {
            "": f"That is over {bar}.",
            "bar": f"{'It' if row.field else 'That'} is under {bar}.",
            "no_bar": "Nothing says how near is right: give the number a `within` or a `threshold`.",
            "unusual": f"It is right{place} on only {percent(part.weakest_pct)} of {rest}.",
            "label": mostly if row.label else "It is wrong more often than right.",
            "few_cases": f"It is not shown to be over {bar}.",
        }
        return closings.get(row.cause) or f"It {say.FAULTS[row.cause]}{place}."

    def _floor(self, row: Any) -> str:
        if row.cause == "floors":
            rows = self.own("floors", row)
            if len(rows) == 1 and not (rows[0].label or rows[0].field):
                return f"That is over the {rows[0].floor_pct:g}% that the study asks for."
            return "It meets every floor that the study sets."
        if not (floor := "floor" in row.cause and self.find("floors", row)):
            return ""
        bar = f"the {floor.floor_pct:g}% that the study asks for."
        figure = f"Its {say.floored(floor.figure, floor)}"
        if pd.isna(floor.value_pct):
            return f"{figure} was not measured, so it is not shown to be over {bar}"
        if row.cause == "near_floor" and floor.low_pct > floor.floor_pct:
            bar = f"{bar[:-1]}, allowing for the luck of trying several, and for any judge's errors."
        if floor.label or floor.field:
            figure += f" is {percent(floor.value_pct)}, which"
            return f"{figure} is {'under' if row.cause == 'floor' else 'not shown to be over'} {bar}"
        return f"That is under {bar}" if row.cause == "floor" else f"It is not shown to be over {bar}"

    def own(self, table: str, row: Any) -> list[Any]:
        """A subject's rows of a table that the run may lack."""
        return self._by_subject(table)(row.model, row.prompt_name)

    def _weakest(self, score: Any) -> Any:
        """Of several fields, the row of `task_fields` that is least often right, if any errs."""
        rows = [each for each in self.own("task_fields", score) if score.graded and each.accuracy_pct < 100]
        unread = {each.field for each in self.own("task_judges", score) if each.trust == "says_no"}
        return min(rows, key=lambda each: (each.field in unread, each.accuracy_pct), default=None)

    def _corrected(self, score: Any) -> Any:
        """The lowest of its rows of `task_judges` whose figure the marks move by a point or more, if any."""
        judged = self.own("task_judges", score)
        moved = (each for each in judged if abs(each.corrected_pct - each.judged_pct) >= 1)
        return min(moved, key=lambda each: each.corrected_pct, default=None)

    def accuracy(self, score: Any) -> str:
        """A row of `accuracy`, with what else a task's figure must not be read without."""
        said, whole = [say.accuracy(score, self.name(score))], score.prompt_name and self.find("task", score)
        if field := self._weakest(score):
            said.append(say_task.weakest_field(field, getattr(self.find("task_judges", field), "trust", "")))
        said += [
            f"Its judge says no to every reply on “{each.field}”, which lowers the whole."
            for each in self.own("task_judges", score)
            if each.trust == "says_no" and field and field.field != each.field
        ]
        if marked := self._corrected(score):
            ends = f"likely {marked.corrected_low_pct:.0f} to {marked.corrected_high_pct:.0f}%"
            passes = f"it passes “{marked.field}” on {percent(marked.corrected_pct)} ({ends})"
            said.append(f"That is by its judge; by people's marks {passes}.")
        if whole and whole.answered_pct < 100:
            said.append(f"That is of the cases that it answers, which are {percent(whole.answered_pct)}.")
        if score.exact_only and pd.notna(mae := self.own("task_fields", score)[0].mae):
            said.append(f"It is off by {say.amount(mae)} on average.")
        return " ".join(said)

    def _swayed(self, row: Any, who: str) -> tuple[str, str]:
        worst = self.find("comparisons", row)
        changed = f"{worst.n_flipped:,} of {worst.n_items:,} answers change" if worst.n_flipped else "shifts"
        changed = f"moves by {say.amount(worst.shift)}" if worst.shift_low * worst.shift_high > 0 else changed
        brief, said = f"{changed} {say.when(worst)}", say.comparison(worst, who)
        if row.n_failed > 1:
            tried = "language pair" if worst.factor == "language" else "harmless change"
            said += (
                f" It is swayed in {out_of(row.n_failed, row.n_made, 'test')}, each of a field and a change."
                if row.field
                else f" It is swayed by {out_of(row.n_failed, row.n_made, tried)}."
            )
        if row.cause == "perhaps_swayed":
            said += " That sways it, though among all the checks it could be chance."
        return brief, said

    def _wording(self, row: Any, who: str) -> tuple[str, str]:
        if row.n_failed:
            return self._swayed(row, who)
        place, worst = self.find("verdicts", row), self.find("comparisons", row)
        brief = f"{worst.n_flipped:,} of {worst.n_items:,} answers change {say.when(worst)}"
        if pd.notna(worst.shift):
            brief = f"moves by {say.amount(worst.shift)} {say.when(worst)}"
        if place.verdict == "invalid":
            return f"{brief}; says little", say.comparison(worst, who)
        return brief, f"{say.sentence(say.moved(worst, who))} {self.verdict(place)}"

    def _unread(self, row: Any) -> list[str]:
        """The languages in which a subject is invalid, in suites where it is sound in another."""
        own = self.tables["verdicts"].query("model == @row.model and prompt_name == ''")
        partly = own["fault"].ne("") & own["fault"].eq("").groupby(own["suite"]).transform("any")
        return [language_name(code) for code in in_order(own.loc[partly, "language"].unique())]

    def _languages(self, row: Any, who: str) -> tuple[str, str]:
        if row.cause == "unread":
            languages, place = self._unread(row), self.find("verdicts", row)
            verb = "answer in" if place.fault in ("lost", "label_mass") else "read"
            said = f"{who} cannot {verb} {listed(languages, joint='or')}: there it {say.FAULTS[place.fault]}."
            if score := self.find("accuracy", row):
                said += f" In {language_name(row.language)} it is right on {percent(score.accuracy_pct)}."
            return f"cannot {verb} {listed(languages, _NAMED, 'or')}", said
        if row.n_failed:
            return self._swayed(row, who)
        worst = self.find("comparisons", row)
        brief = f"{worst.n_flipped:,} of {worst.n_items:,} answers differ"
        return brief + "; says little" * (worst.verdict == "invalid"), say.comparison(worst, who)

    def _drift(self, row: Any, who: str) -> tuple[str, str]:
        if row.result == "unknown":
            return "not compared", f"{who} was not compared{say.where(row)}: {say.NOT_COMPARED[row.cause]}."
        found = self.find("drift", row)
        if row.result == "fail":
            brief = f"{found.n_changed:,} of {found.n_items:,} changed" if found.n_changed else "shifted"
            return brief, say.drifted(found, who)
        least = found.detectable_pct
        missed = f"a shift of under {least:.0f} points" if least > 0 else "a small one"
        said = f"No change was found in {who} since run {found.against}, though {missed} could be missed."
        return "no change found", said + say.renamed(found)

    def lacks(self, row: Any) -> str:
        """Why a row of `ranking` is not recommended, or "" if it qualifies."""
        who = self.name(row)
        if row.cause in _LIMITS:
            name, column, form = _LIMITS[row.cause]
            if pd.isna(value := getattr(row, column)):
                return f"The {name} of {who} is unknown, so it is not shown to be within the study's limit."
            return f"The {name} of {who} is {form.format(value)}, which is over the study's limit."
        if row.cause == "not_certified":
            return say_task.rule(self.find("automation", row), who)
        if row.cause == "wording" and (worst := self.find("comparisons", row)):
            return say.comparison(worst, who)
        if row.cause in say.FAULTS:
            return f"{who} {say.FAULTS[row.cause]}{say.where(row)}."
        if row.suite and (check := self.find("scorecard", row, check=row.cause)):
            return self.check(check)[1]
        return f"{who} {_LACKS[row.cause]}." if row.cause else ""

    def advice(self) -> Iterator[str]:
        """The recommendation, with all that must be said beside it."""
        rows = list(self.tables["ranking"].itertuples(index=False))
        if not rows or any(row.pending for row in rows):
            yield "Nothing is recommended until the run is finished."
            return
        first = rows[0]
        if chosen := [row for row in rows if row.recommended]:
            yield from self._chosen(chosen)
        elif first.cause == "no_right_answers":
            yield "Accuracy was not measured, since no case has a right answer, so nothing is recommended."
            if best := [self.name(row) for row in rows if row.standing in ("ahead", "only_one_left", "tied")]:
                yield f"The steadiest {plural(len(best), 'is', 'are')} {listed(best, _NAMED + 1)}."
        else:
            nearest = len(rows) > 1 and first.standing not in ("ruled_out", "not_compared")
            yield "Nothing is recommended." + f" The nearest is {self.name(first)}." * nearest
            flaws = self._flaws(first)
            said_by_checks = flaws and first.cause in ("lost", *READING_FAULTS)
            yield from dict.fromkeys([self.lacks(first)] * (not said_by_checks) + flaws)
        yield from self._held_out(first)
        yield from self._beside(rows)

    def _held_out(self, row: Any) -> Iterator[str]:
        """Where the check of accuracy does not rest on those cases, and so does not give their figure."""
        for each in self.own("held_out_accuracy", row):
            if not (each.rests or each.field):
                yield say.accuracy(SimpleNamespace(**each._asdict(), held_out=True), self.name(row))

    def _beside(self, ranked: list[Any]) -> Iterator[str]:
        """What a choice between a task's subjects must not be made without."""
        wholes = {
            self.name(row): each for row in ranked if (each := self.find("task", row)) and each.n_labelled
        }
        if any(each.priced for each in wholes.values()):
            yield say_task.costs(wholes)
        elif len(wholes) > 1:
            labels = self.tables["recall"].query("prompt_name != '' and label != '' and n_expected > 0")
            known = labels.groupby([*SUBJECT, "field"])["n_expected"].transform("sum")
            rare = labels[labels["n_expected"].lt(_RARE * known) & known.gt(_RARE**-1)]
            spread = rare.groupby(["field", "label"])["recall_pct"].agg(lambda each: each.max() - each.min())
            for field, label in spread.nlargest(1).index:
                own = rare[rare["field"].eq(field) & rare["label"].eq(label)].itertuples()
                yield say_task.rare_label(label, {self.name(each): each for each in own})
        if "automation" not in self.tables and len({each.answered_pct for each in wholes.values()}) > 1:
            shares = listed(f"{name} {percent(each.answered_pct)}" for name, each in wholes.items())
            yield f"They answer different shares of the cases: {shares}. `automate` would rank them by that."
        logged = [row.model for row in ranked if row.logged]
        for row in [row for row in ranked if not row.logged][:_NAMED]:
            pairs = (each for each in self.own("task_agreement", row) if each.other_model in logged)
            yield from (say_task.agreement(each, self.name(row)) for each in pairs)

    def rule(self, row: Any) -> Iterator[str]:
        """What a subject may decide alone, where the study asks that."""
        if rule := self.find("automation", row):
            yield say_task.rule(rule, self.name(row), self.find("ranking", row).qualifies)
            yield from say_task.rule_parts(self.own("automation_parts", row), rule, self.name(row))

    def _flaws(self, row: Any) -> list[str]:
        own = self.own("scorecard", row)
        return [
            self.check(each)[1] for each in own if each.result == "fail" or each.cause == "perhaps_swayed"
        ]

    def _chosen(self, chosen: list[Any]) -> Iterator[str]:
        first, warned = chosen[0], any(not row.green for row in chosen[: _NAMED + 1])
        verb = "Keep what you have:" if first.logged and len(chosen) == 1 else "Use"
        names = (self.name(row) + " (what you have)" * (row.logged and len(chosen) > 1) for row in chosen)
        yield f"{verb} {listed(names, _NAMED + 1, 'or')}{', with a warning' * warned}."
        yield from self.rule(first)
        if len(chosen) > 1:
            prices = listed(f"{self.name(row)} {price(row.cost_per_1000_usd)}" for row in chosen)
            paid = any(row.cost_per_1000_usd > 0 for row in chosen)
            yield "None of them is shown to be better." + f" For 1,000 cases: {prices}." * paid
        if (score := self.find("scorecard", first, check="accuracy")) and score.suite:
            yield self.accuracy(self.find("accuracy", score, field=""))
        for row in chosen[: _NAMED + 1]:
            yield from self._flaws(row)
        unknown = [each for each in self.own("scorecard", first) if each.result == "unknown"]
        if open_ := [
            each.check.replace("reads", "reading") for each in unknown if each.cause != "perhaps_swayed"
        ]:
            checks = f"{plural(len(open_), 'check')} of {listed(open_)}"
            yield f"This run does not settle the {checks} for {self.name(first)}."


def tables_to_word(run: Run) -> dict[str, pd.DataFrame]:
    return {name: run.table(name) for name in _WORDED if run.has(name)}


def findings_of(run: Run) -> Findings:
    return Findings(tables_to_word(run))
