"""Network configuration: loopback only, HTTPS on the LAN, or behind a reverse proxy.

The options of `hardop serve` arrive as environment variables, so that the settings, the server and
`hardop doctor` read the same values.
"""

import re
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from pathlib import Path
from urllib.parse import urlsplit

from practice.config.environment import get_boolean, get_variable
from scoring.errors import InputError
from scoring.paths import read_environment_path

LOOPBACK = "127.0.0.1"
ALL_INTERFACES = "0.0.0.0"
DEFAULT_PORT = 8000
_MAX_PORT = 65535
_DEFAULT_PORTS_BY_SCHEME = {"http": 80, "https": 443}


@dataclass(frozen=True)
class NetworkConfig:
    """The validated listening address, public URL, trusted proxies and TLS files."""

    host: str
    port: int
    url: str
    """The public URL without a trailing slash, or "" to derive it from `host` and `port`."""
    lan: bool
    proxies: list[str]
    certificate: Path | None
    key: Path | None

    @property
    def uses_https(self) -> bool:
        return self.lan or self.url.startswith("https:")

    @property
    def is_behind_proxy(self) -> bool:
        return bool(self.url) and not self.lan

    @property
    def public_host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def binds_all_interfaces(self) -> bool:
        return ip_address(self.host).is_unspecified


def read_network_config() -> NetworkConfig:
    """Parse the environment. Raises InputError for invalid values, or non-local plain HTTP."""
    lan, url, proxies = get_boolean("HARDOP_LAN"), _read_url(), _read_proxies()
    certificate, key = read_environment_path("HARDOP_CERT"), read_environment_path("HARDOP_KEY")
    host = _read_host(ALL_INTERFACES if lan else LOOPBACK)
    if key and not certificate:
        raise InputError("--key (HARDOP_KEY) needs its certificate: add --cert.")
    if certificate and not lan:
        raise InputError("--cert (HARDOP_CERT) is for a site that serves HTTPS itself: add --lan.")
    if lan and url.startswith("http:"):
        raise InputError("With --lan, the address in --url (HARDOP_URL) must start with https://.")
    if not lan and not is_loopback(host) and not (url.startswith("https:") and proxies):
        raise InputError(
            f"Listening on {host} (--host, HARDOP_HOST) would expose the site without HTTPS. "
            "Add --lan, or name a proxy with --url https://… and --proxies ADDRESS."
        )
    if proxies and not url:
        raise InputError("--proxies (HARDOP_PROXIES) needs the public address: add --url.")
    if url and not lan:
        proxies = proxies or [LOOPBACK, "::1"]
    default_port = (
        (urlsplit(url).port or _DEFAULT_PORTS_BY_SCHEME["https"]) if lan and url else DEFAULT_PORT
    )
    return NetworkConfig(host, _read_port(default_port), url, lan, proxies, certificate, key)


def format_origin(scheme: str, host: str, port: int | None) -> str:
    """Serialize an origin as browsers do, without the scheme's default port."""
    suffix = "" if port in (None, _DEFAULT_PORTS_BY_SCHEME[scheme]) else f":{port}"
    return f"{scheme}://{bracket_ipv6(host)}{suffix}"


def bracket_ipv6(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _read_host(default: str) -> str:
    text = get_variable("HARDOP_HOST") or default
    try:
        return str(ip_address(LOOPBACK if text.lower() == "localhost" else text.strip("[]")))
    except ValueError:
        raise InputError(
            f"--host (HARDOP_HOST) must be an IP address of this computer, not {text!r}. "
            "A name goes in --url."
        ) from None


def _read_port(default: int) -> int:
    text = get_variable("HARDOP_PORT") or str(default)
    if not re.fullmatch(r"[0-9]{1,5}", text) or int(text) > _MAX_PORT:
        raise InputError(
            f"--port (HARDOP_PORT) must be a number from 0 to {_MAX_PORT}, not {text!r}."
        )
    return int(text)


def _read_url() -> str:
    if not (text := get_variable("HARDOP_URL")):
        return ""
    # The error message omits the configured URL, which may contain a password.
    invalid_error = InputError(
        "--url (HARDOP_URL) must be an address like https://hardop.school.example, without a path."
    )
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        host, port = (parts.hostname or "").rstrip(".").encode("idna").decode(), parts.port
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", host):
            host = str(ip_address(host))
    except ValueError:
        raise invalid_error from None
    has_extra_parts = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
    if parts.scheme not in _DEFAULT_PORTS_BY_SCHEME or has_extra_parts or port == 0:
        raise invalid_error
    if parts.scheme == "http" and not is_loopback(host):
        raise InputError(
            "--url (HARDOP_URL) must start with https://: browsers give the microphone to no other."
        )
    return format_origin(parts.scheme, host, port)


def _read_proxies() -> list[str]:
    text = get_variable("HARDOP_PROXIES")
    invalid_error = InputError(
        "--proxies (HARDOP_PROXIES) must list the proxies' own addresses or networks, "
        f"like 10.0.0.2,10.0.1.0/24, not {text!r}."
    )
    try:
        networks = [ip_network(part, strict=False) for part in text.replace(",", " ").split()]
    except ValueError:
        raise invalid_error from None
    # Reject a /0 proxy network: any client could then spoof its address in X-Forwarded-For.
    if any(network.prefixlen == 0 for network in networks):
        raise invalid_error
    return [str(network) for network in networks]
