"""Settings of the public URL, HTTPS, the secret key and logging."""

from practice.config.bootstrap import read_secret
from practice.config.network import LOOPBACK, bracket_ipv6, read_network_config
from practice.server.interfaces import list_lan_addresses
from scoring.paths import get_data_directory

_network = read_network_config()


def _list_allowed_hosts() -> list[str]:
    if _network.is_behind_proxy:
        return [_network.public_host]
    addresses = list_lan_addresses() if _network.binds_all_interfaces else [_network.host]
    return list(
        dict.fromkeys(filter(None, [_network.public_host, *addresses, LOOPBACK, "localhost"]))
    )


SECRET_KEY = read_secret(get_data_directory())
PUBLIC_URL = _network.url
ALLOWED_HOSTS = [bracket_ipv6(host) for host in _list_allowed_hosts()]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []

SECURE_SSL_REDIRECT = _network.uses_https
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = _network.uses_https
# HSTS prevents users from accepting a certificate warning, so its max-age is 60 s with --lan, where
# the self-signed certificate can change. Other HTTPS sites use 180 days: a max-age under one year
# keeps the domain off the browsers' preload list, from which removal is slow.
SECURE_HSTS_SECONDS = 60 if _network.lan else 180 * 24 * 3600 if _network.uses_https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _network.uses_https

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacting": {
            "class": "practice.config.logging.RedactingFormatter",
            "format": "%(asctime)s %(message)s",
        }
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "level": "ERROR", "formatter": "redacting"}
    },
    "root": {"handlers": ["stderr"]},
}
