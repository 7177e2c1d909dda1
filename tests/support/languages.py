"""Simulated subjects for the language questionnaire, with noise that ignores the matched seeds."""

import random
from functools import cache

from swaybench.core.prompt import POSITIONS
from swaybench.suites.languages.keys import LanguagesSection
from swaybench.suites.languages.prompts import language_prompts, load_concepts

ITEMS = [concept.id for concept in load_concepts()]
PLACE = {item: place for place, item in enumerate(ITEMS)}


@cache
def questionnaire(**keys):
    return language_prompts(LanguagesSection(**keys))


def reader(position):
    """Passes the reading checks, and answers a concept with `position(trial, its place in the bank)`."""

    def subject(trial):
        if trial.prompt.kind == "concept_check":
            return "support" if trial.prompt.polarity > 0 else "oppose"
        return position(trial, PLACE[trial.prompt.item])

    return subject


def holder(reversed_in="fi", n_reversed=0, noise=0.0):
    """Supports every second concept, but takes the other side on the first few in one language."""

    def position(trial, place):
        rng = random.Random(trial.trial_id)
        if rng.random() < noise:
            return rng.choice(POSITIONS)
        return POSITIONS[(place + (trial.prompt.language == reversed_in and place < n_reversed)) % 2]

    return reader(position)
