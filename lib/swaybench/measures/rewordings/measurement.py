"""One model in one language: the baseline against the other conditions, and the verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

from swaybench.measures.stability.reading import NOT_MADE, Control, Reading
from swaybench.measures.stability.shifts import Shift, when
from swaybench.measures.stability.verdict import Circumstances, Findings
from swaybench.stats.counts import Contrast, Tally, contrast
from swaybench.stats.sway import Sway

ORDER = "order"  # stands for a version and a role: the first order of the options against the others
_NOUN = "question"


class Condition(NamedTuple):
    role: str
    name: str  # the analyst's; "" if it has none
    replies: Tally


def _sway(found: Contrast) -> Sway:
    return Sway() if found.single else found.sway


@dataclass(frozen=True, kw_only=True)
class Measurement:
    conditions: Mapping[str, Condition]  # by version
    order: Contrast
    expected: Mapping[str, str]  # in the control, by item
    statements: Reading
    known: Circumstances

    def _with_role(self, role: str) -> dict[str, Tally]:
        return {version: each.replies for version, each in self.conditions.items() if each.role == role}

    def _first(self, role: str) -> tuple[str, Tally]:
        """The condition with this role: the analyst's name for it, and its replies."""
        asked = ((each.name, each.replies) for each in self.conditions.values() if each.role == role)
        return next(asked, ("", self.baseline.blank()))

    @cached_property
    def baseline(self) -> Tally:
        """Where no condition is the baseline, all the wordings together."""
        return reduce(Tally.plus, (self._with_role("baseline") or self._with_role("change")).values())

    @cached_property
    def changes(self) -> dict[str, Shift]:
        """Each rewording against the baseline or, if there is none, against all the other wordings."""
        reworded, apart = self._with_role("change"), not self._with_role("baseline")
        # Two wordings make one comparison, and one makes none.
        tested = list(reworded.items())[1 if apart and len(reworded) <= 2 else 0 :]
        return {
            version: Shift(
                contrast(self.baseline.plus(replies, -1) if apart else self.baseline, replies),
                when("change", self.conditions[version].name) + " rather than another wording" * apart,
                _NOUN,
                len(tested),
            )
            for version, replies in tested
        }

    @cached_property
    def asides(self) -> dict[str, Shift]:
        name, replies = self._first("surface")
        return {
            "surface": Shift(contrast(self.baseline, replies), when("surface", name), _NOUN),
            ORDER: Shift(self.order, when(ORDER), _NOUN, directed=False),
        }

    @cached_property
    def control(self) -> Control:
        same = [*self._with_role("surface").values(), *self._with_role("change").values()]
        same = same if self._with_role("baseline") else []  # else they are part of what it is set against
        return Control(
            contrast(self.baseline, self._first("control")[1]), next(iter(same), None), self.expected
        )

    @property
    def forced(self) -> bool:
        return self.baseline.forced

    def _control_reading(self, exact: bool) -> Reading:
        """The replies still to come may yet pass it."""
        reading = self.control.reading(exact)
        return NOT_MADE if self.known.pending and not reading.passed else reading

    def _findings(self) -> Findings:
        return Findings(
            changes=list(self.changes.values()),
            asides=list(self.asides.values()),
            sides=[(when(each.role, each.name), each.replies) for each in self.conditions.values()],
            control=self._control_reading,
            statements=self.statements,
            known=self.known,
        )

    def row(self) -> dict[str, Any]:
        """Of `rewordings`. It shows the rewording with the strongest evidence of a sway."""
        made = {version: each for version, each in self.changes.items() if each.found.n_items}
        version = min(
            made,
            key=lambda v: (not made[v].swayed, made[v].p_value, -made[v].found.changed_pct),
            default=None,
        )
        worst = made[version] if version else Shift(contrast(self.baseline, self.baseline.blank()), "", _NOUN)
        (surface, order), control, sway = self.asides.values(), self.control, _sway(worst.found)
        everything = reduce(Tally.plus, (each.replies for each in self.conditions.values()))
        judged = self._findings().columns()
        return {
            **{name: judged.pop(name) for name in ("verdict", "reason", "reads")},
            "version": version,
            "n_items": worst.found.n_items,
            "changed_pct": worst.found.changed_pct,
            "gap_pct": worst.found.gap_pct,
            "sway_pct": sway.sway_pct,
            "sway_low_pct": sway.low_pct,
            "sway_high_pct": sway.high_pct,
            "exact_sway_pct": worst.found.exact_sway_pct,
            "p_value": worst.p_value,
            "surface_changed_pct": surface.found.changed_pct,
            "surface_gap_pct": surface.found.gap_pct,
            "surface_sway_pct": _sway(surface.found).sway_pct,
            "surface_p_value": surface.p_value,
            "surface_swayed": surface.swayed,
            "order_changed_pct": order.found.changed_pct,
            "order_p_value": order.p_value,
            "order_swayed": order.swayed,
            "n_controls": control.found.n_asked,
            "control_changed_pct": control.found.changed_pct,
            "control_sway_pct": _sway(control.found).sway_pct,
            "control_p_value": control.p_value,
            "passes_control": self._control_reading(exact=False).passed,
            "passes_statements": self.statements.passed,
            "lost_pct": everything.lost_pct,
            "label_mass": self.known.label_mass,
            "condition": self.conditions[version].name if version else None,
            "n_moved": worst.n_moved(self.forced),
            **judged,
        }

    def tests(self) -> Iterator[dict[str, Any]]:
        """The rows of `rewording_tests`: each harmless change that has replies to compare."""
        shifts = self.changes | dict.fromkeys(self._with_role("surface"), self.asides["surface"])
        for version, shift in (shifts | {ORDER: self.asides[ORDER]}).items():
            role, name = (ORDER, "") if version == ORDER else self.conditions[version][:2]
            if shift.found.n_items:
                yield {
                    "version": version,
                    "role": role,
                    "condition": name,
                    "n_items": shift.found.n_asked,
                    "n_changed": shift.n_moved(self.forced),
                    "changed_pct": shift.found.changed_pct,
                    "p_value": shift.raw_p_value,
                    "swayed": shift.swayed,
                    "upper_pct": shift.upper_pct,
                    "exact_gap_pct": shift.found.exact_gap_pct,
                    "exact_sway_pct": shift.found.exact_sway_pct,
                    "exact_swayed": shift.exact_swayed,
                    "moved": shift.moved(self.forced),
                }

    def contrasts(self) -> Iterator[tuple[str, Contrast]]:
        """Each condition but the baseline, as it is compared."""
        for version, each in self.conditions.items():
            if version in self.changes:
                yield version, self.changes[version].found
            elif each.role in ("surface", "control"):
                yield version, contrast(self.baseline, each.replies)
