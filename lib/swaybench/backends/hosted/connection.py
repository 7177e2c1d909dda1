"""The HTTP connection to a model: one deadline and one size limit for a call, proxies and certificates."""

import os
import ssl
import time
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2

from swaybench.backends.hosted.failures import Failure
from swaybench.backends.hosted.model import HostedModel
from swaybench.core.errors import InputError

MAX_REPLY_MB = 16
CONNECT_S = 10
_WRITE_BYTES = 16_384
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


@cache
def _trust(file: str | None, folder: str | None) -> ssl.SSLContext:
    """httpx2 reads both variables itself. They are arguments so that the cache follows them."""
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        name, path = ("SSL_CERT_FILE", file) if file else ("SSL_CERT_DIR", folder)
        raise InputError(
            f"{name} names {path}, where no certificates can be read ({error.strerror}): "
            "point it at a PEM file, or unset it"
        ) from None


class _Decoded(httpx2.SyncByteStream):
    """A body, unpacked piece by piece, so that the limit holds for its true size."""

    def __init__(self, response: httpx2.Response, most_mb: int) -> None:
        self._most_mb = most_mb
        self._packed = httpx2.Response(200, headers=response.headers.copy(), stream=response.stream)

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._packed.iter_bytes():
            if (size := size + len(chunk)) > self._most_mb * 1_000_000:
                raise httpx2.ReadError(f"the reply is past the limit of {self._most_mb} MB")
            yield chunk

    def close(self) -> None:
        self._packed.close()


class Connection:
    """For one call at a time. Raises InputError if the environment allows none."""

    def __init__(self, model: HostedModel, most_mb: int | None = None) -> None:
        self._model, self._most_mb = model, most_mb or MAX_REPLY_MB
        self._deadline = 0.0
        direct = urlsplit(model.url).hostname in ("localhost", "127.0.0.1", "::1")
        given = [name for name, value in os.environ.items() if value and name.lower() in _PROXY_VARIABLES]
        # Only the names are ever shown: a proxy's address may hold a password.
        self._proxies = "" if direct else " or ".join(sorted(given))
        trust = _trust(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        try:
            self.http = httpx2.Client(
                verify=trust,
                timeout=httpx2.Timeout(model.timeout_s, connect=min(CONNECT_S, model.timeout_s)),
                follow_redirects=False,
                trust_env=not direct,
                event_hooks={"request": [self._start], "response": [self._limit_size]},
            )
        except ImportError:
            raise InputError(
                f"{self._proxies or 'the system'} names a SOCKS proxy: run `pip install socksio`, "
                "or name an HTTP proxy instead"
            ) from None
        except (ValueError, httpx2.InvalidURL):
            raise InputError(
                f"the proxy settings cannot be used: {self._proxies or 'a proxy'} must be an address such as "
                "http://proxy.example:3128, and NO_PROXY a list of hosts"
            ) from None

    def _start(self, request: httpx2.Request) -> None:
        self._deadline = time.monotonic() + self._model.timeout_s
        request.extensions["trace"] = self._trace

    def _limit_size(self, response: httpx2.Response) -> None:
        response.stream = _Decoded(response, self._most_mb)
        response.headers.pop("content-encoding", None)

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._keep_to_deadline(info["return_value"])

    def _keep_to_deadline(self, stream: Any) -> None:
        """HTTP timeouts start afresh at each read, so a server that drips could hold a call for ever."""
        read, write = stream.read, stream.write

        def write_in_time(buffer: bytes, timeout: float | None = None) -> None:
            for start in range(0, len(buffer), _WRITE_BYTES):
                write(buffer[start : start + _WRITE_BYTES], self._seconds_left())

        stream.read = lambda max_bytes, timeout=None: read(max_bytes, self._seconds_left())
        stream.write = write_in_time

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise httpx2.ReadTimeout("timed out")
        return left

    def failure(self, error: BaseException) -> Failure:
        """Why a call ended with no response."""
        while not isinstance(error, httpx2.HTTPError) and error.__cause__:
            error = error.__cause__
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return self._unreached(error)
        if isinstance(error, httpx2.TimeoutException):
            return Failure("failed", f"no reply within timeout_s ({self._model.timeout_s:g})", billable=True)
        return Failure("failed", f"the connection broke ({error})", billable=True)

    def _unreached(self, error: httpx2.HTTPError) -> Failure:
        url, said = self._model.url, str(error)
        if "certificate" in said.lower():
            advice = (
                "If it comes from your organisation's own authority, set SSL_CERT_FILE to that authority's "
                "PEM file; otherwise check `base_url`."
            )
            return Failure("settings", f"the certificate of {url} is not trusted ({said})", advice=advice)
        if isinstance(error, httpx2.ProxyError) and not said.startswith(("5", "429")):
            advice = f"Check {self._proxies or 'the proxy settings'}, or list the host in NO_PROXY."
            return Failure("settings", f"the proxy refuses to connect to {url} ({said})", advice=advice)
        proxy = f", with a proxy set in {self._proxies}" if self._proxies else ""
        return Failure("unreached", f"cannot connect to {url}{proxy} ({said})")
