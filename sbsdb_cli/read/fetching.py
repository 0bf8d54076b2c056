"""HTTP and HTTPS through Python, for what FFmpeg cannot check or explain."""

import ssl
import urllib.request
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit

from sbsdb_cli.core.errors import InputError


class Fetcher:
    """What PyAV takes as `io_open`."""

    def __init__(self, name: str, is_insecure: bool, timeout: float | None) -> None:
        self._name, self._context, self._timeout = name, ssl.create_default_context(), timeout
        if is_insecure:
            self._context.check_hostname, self._context.verify_mode = False, ssl.CERT_NONE

    def __call__(self, url: str, _: int = 0, options: dict[str, str] | None = None) -> Any:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise ValueError("its playlist names a part that is encrypted, or not on the network")
        address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        if parts.username:
            passwords.add_password(None, address, unquote(parts.username), unquote(parts.password or ""))
        request = urllib.request.Request(address)
        if options and "end_offset" in options:
            request.add_header("Range", f"bytes={options['offset']}-{int(options['end_offset']) - 1}")
        opener = urllib.request.build_opener(
            urllib.request.HTTPSHandler(context=self._context),
            urllib.request.HTTPBasicAuthHandler(passwords),
            urllib.request.HTTPDigestAuthHandler(passwords),
        )
        try:
            return opener.open(request, timeout=self._timeout)
        except URLError as error:
            if isinstance(error.reason, ssl.SSLCertVerificationError):
                why = error.reason.verify_message.rstrip(".")
                raise InputError(
                    f"{self._name}: its certificate is refused: {why} (--insecure accepts any)"
                ) from None
            if isinstance(error, HTTPError):
                error.close()
            raise
