import os
import ssl
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from support.hosted import call, first_form, prompt, send
from support.service import Play, Service, completion, error
from swaybench.backends.hosted import connection
from swaybench.backends.hosted.backend import OpenAIBackend
from swaybench.backends.hosted.client import Client
from swaybench.backends.hosted.failures import Failure
from swaybench.backends.hosted.model import OpenAIModel
from swaybench.core.errors import InputError

FAR = OpenAIModel(id="far", backend="openai", model="m", base_url="https://host.invalid/v1")
TIMED_OUT = Failure("failed", "no reply within timeout_s (0.15)", billable=True)


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A self-signed certificate's file, and a server's context that presents it."""
    key, file = (tmp_path_factory.mktemp("tls") / name for name in ("key.pem", "certificate.pem"))
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", file]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file, key)
    return file, context


@pytest.mark.parametrize(
    "play",
    [Play({}, delay_s=60), *(Play({}, wire=wire) for wire in ("trickle", "slow headers", "processing"))],
)
def test_a_call_that_hangs_or_drips_ends(play):
    assert call(play, timeout_s=0.15)[0] == TIMED_OUT


def test_each_call_on_a_connection_has_its_own_deadline(monkeypatch):
    clock, now = connection.time.monotonic, [0]
    monkeypatch.setattr(connection, "time", type("Clock", (), {"monotonic": lambda: clock() + now[0]}))
    with Service() as service, closing(Client(service.model(timeout_s=100))) as client:
        for now[0] in (0, 1000):
            assert client.ask(prompt(), 1, first_form(service.model()))[0].text == "DECISION: A"


@pytest.mark.parametrize("wire", ["whole", "gzip"])
def test_the_size_limit_holds_for_the_unpacked_body(monkeypatch, wire):
    monkeypatch.setattr(connection, "MAX_REPLY_MB", 1)
    for play in (completion("x" * 2_000_000), error(500, "x" * 2_000_000)):
        assert "limit of 1 MB" in call(replace(play, wire=wire))[0].detail
    assert call(replace(completion("x" * 900_000), wire=wire))[0].text == "x" * 900_000


def test_a_long_prompt_arrives_whole():
    assert call(asked=prompt("å" * 100_000))[1].text == "å" * 100_000


def test_a_certificate_that_fails_is_named_with_its_cure(certificate, monkeypatch):
    file, tls = certificate
    failure, request = call(tls=tls)
    assert (failure.kind, failure.billable, request) == ("settings", False, None)
    assert "self-signed" in failure.detail and "SSL_CERT_FILE" in failure.advice
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    assert call(tls=tls)[0].text == "DECISION: A"
    assert call(Play({}, wire="processing"), tls=tls, timeout_s=0.5)[0].detail.startswith("no reply within")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("SSL_CERT_FILE", "no-such.pem", "SSL_CERT_FILE names no-such.pem.*No such file"),
        ("SSL_CERT_FILE", __file__, "where no certificates can be read"),
        ("ALL_PROXY", "socks5://me:hunter2@127.0.0.1", "ALL_PROXY names a SOCKS proxy"),
        ("https_proxy", "ftp://me:hunter2@127.0.0.1", "https_proxy must be an address"),
        ("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:port", "HTTPS_PROXY must be an address"),
    ],
)
def test_an_environment_that_allows_no_connection_is_named_before_any_call(monkeypatch, name, value, cause):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=cause) as raised:
        OpenAIBackend(FAR).check([], None)
    assert "hunter2" not in str(raised.value)


def test_a_proxy_that_refuses_is_no_outage_and_is_not_used_for_this_computer(monkeypatch):
    with Service() as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url.removesuffix("/v1"))
        failure = send(FAR).result
        assert call()[0].text == "DECISION: A"
    assert failure.kind == "settings" and "407" in failure.detail and "ALL_PROXY" in failure.advice
    assert not proxy.requests
