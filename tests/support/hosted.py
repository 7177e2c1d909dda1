"""A store with planned trials, and a way to put them to hosted models."""

import threading
from contextlib import closing, nullcontext

from support.service import Service
from swaybench.backends.base import Sitting
from swaybench.backends.hosted.backend import HostedBackend
from swaybench.backends.hosted.client import Client
from swaybench.backends.hosted.messages import Form
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt, lettered
from swaybench.core.trial import trials_for


def prompt(text="Pick A or B.", repeats=1, **keys):
    fields = {"bank": "stability", "protocol": "p0", "kind": "decision", "item": text[:40], "text": text}
    options = lettered([("A", "sure"), ("B", "gamble")])
    return Prompt(
        **fields | keys,
        options=options,
        reader="decision",
        prefill="DECISION:",
        repeats=tuple(range(repeats)),
    )


def prompts(items=10, repeats=1, protocols=1):
    return [
        prompt(f"p{protocol} item {item:03}.", repeats, protocol=f"p{protocol}")
        for protocol in range(protocols)
        for item in range(items)
    ]


def first_form(model):
    return Form(model.first_cap, model.service.cap_field)


def send(model, asked=None, seed=42):
    with closing(Client(model)) as client:
        return client.ask(asked or prompt(), seed, first_form(model))


def billed_call(play="DECISION: A", asked=None, tls=None, **keys):
    """One call to a server that answers with `play`: its result, its bill and the request."""
    with Service(lambda request: play, tls=tls) as service:
        result, bill, _ = send(service.model(**keys), asked)
    assert len(service.requests) <= 1
    return result, bill, next(iter(service.requests), None)


def call(*args, **keys):
    result, _, request = billed_call(*args, **keys)
    return result, request


def plan(store, models, asked):
    hashes = {model.id: digest(model.given(model.SUBJECT + model.SAMPLING)) for model in models}
    trials = [trial for model in models for trial in trials_for(model.id, hashes[model.id], 1, asked)]
    store.set_plan(asked, {name: {"settings_sha256": sha} for name, sha in hashes.items()}, trials)


def ask(store, models, asked, *, budget_usd=None, seed=1, advance=lambda count: None, stop=None, **batches):
    """Plan, then ask what is pending. Returns why any model stopped short."""
    models = models if isinstance(models, list) else [models]
    backends = [HostedBackend(model) for model in models]
    for backend in backends:
        backend.check(asked, budget_usd)
    plan(store, models, asked)
    work = [(each, store.trials(each.model.id, pending_only=True)) for each in backends]
    sitting = Sitting(store, stop or threading.Event(), lambda *_: nullcontext(advance), seed, budget_usd)
    return HostedBackend.answer_all(work, sitting._replace(**batches))
