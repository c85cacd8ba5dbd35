"""Tests of network option parsing and LAN address selection. They open no sockets."""

import socket
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from practice.config.network import read_network_config
from practice.server.interfaces import list_lan_addresses
from practice.server.lan import build_lan_endpoint
from scoring.errors import InputError


def test_read_network_config_defaults_to_loopback_without_proxies(set_variables):
    network = read_network_config()
    assert (network.host, network.port, network.proxies, network.uses_https) == (
        "127.0.0.1",
        8000,
        [],
        False,
    )


@pytest.mark.parametrize(
    ("raw_url", "expected"),
    [
        (" HTTPS://Hardop.School.test:443/ ", "https://hardop.school.test"),
        ("hardop.school.test.", "https://hardop.school.test"),
        ("school.test:8443", "https://school.test:8443"),
        ("https://één.test", "https://xn--n-9faa.test"),
        ("http://[::1]:8080", "http://[::1]:8080"),
    ],
)
def test_read_network_config_normalizes_url(set_variables, raw_url, expected):
    set_variables(url=raw_url)
    assert read_network_config().url == expected


@pytest.mark.parametrize(
    ("values", "expected_error"),
    [
        ({"host": "0.0.0.0"}, "without HTTPS"),
        ({"host": "0.0.0.0", "url": "https://school.test"}, "without HTTPS"),
        ({"host": "::", "url": "http://localhost", "proxies": "10.0.0.2"}, "without HTTPS"),
        ({"url": "http://school.test"}, "must start with https://"),
        ({"url": "http://localhost", "lan": 1}, "must start with https://"),
        ({"url": "https://school.test/hardop"}, "without a path"),
        ({"url": "https://*"}, "HARDOP_URL"),
        ({"url": "https://.school.test"}, "HARDOP_URL"),
        ({"url": "https://school.test:port"}, "HARDOP_URL"),
        ({"url": "school.test", "proxies": "*"}, "HARDOP_PROXIES"),
        ({"url": "school.test", "proxies": "0.0.0.0/0"}, "HARDOP_PROXIES"),
        ({"proxies": "10.0.0.2"}, "add --url"),
        ({"port": "８０"}, "HARDOP_PORT"),
        ({"lan": "maybe"}, "HARDOP_LAN"),
        ({"cert": "school.pem"}, "add --lan"),
        ({"key": "school.key", "lan": 1}, "add --cert"),
    ],
)
def test_read_network_config_rejects_invalid_or_unsafe_values(
    set_variables, values, expected_error
):
    set_variables(**values)
    with pytest.raises(InputError, match=expected_error):
        read_network_config()


_URL_FRAGMENTS = [
    "https://",
    "http://",
    "[",
    "]",
    ":",
    "::1",
    "/",
    "@",
    ".",
    ",",
    "~",
    "0",
    "a",
    "é",
    "\n",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from(["URL", "HOST", "PORT", "PROXIES", "LAN", "CERT", "KEY"]),
        st.lists(st.sampled_from([*_URL_FRAGMENTS, "1", "0.0.0.0"]), max_size=6).map("".join),
        max_size=3,
    )
)
def test_read_network_config_returns_safe_config_or_one_line_error(values):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in values.items():
            patch.setenv(f"HARDOP_{name}", value)
        try:
            network = read_network_config()
        except InputError as error:
            assert "\n" not in str(error)
        else:
            assert network.uses_https or network.host in ("127.0.0.1", "::1")


@pytest.fixture
def set_interfaces(monkeypatch):
    def patch_interfaces(down=(), **addresses):
        interface_addresses = {
            name: [SimpleNamespace(family=socket.AF_INET, address=address)]
            for name, address in addresses.items()
        }
        states = {name: SimpleNamespace(isup=name not in down) for name in addresses}
        monkeypatch.setattr(psutil, "net_if_addrs", lambda: interface_addresses)
        monkeypatch.setattr(psutil, "net_if_stats", lambda: states)

    return patch_interfaces


def test_build_lan_endpoint_prefers_physical_interface_and_lists_others(
    set_variables, set_interfaces
):
    set_interfaces(
        lo="127.0.0.1",
        docker0="172.17.0.1",
        eth0="10.0.0.5",
        eth1="169.254.3.3",
        wlan0="192.168.1.20",
        down=["eth0"],
    )
    assert list_lan_addresses() == ["192.168.1.20", "172.17.0.1"]
    set_variables(lan=1)
    lan_endpoint = build_lan_endpoint(read_network_config(), 8000)
    assert lan_endpoint.url == "https://192.168.1.20:8000"
    assert lan_endpoint.certificate.covers_host("192.168.1.20")
    assert "--host 172.17.0.1" in lan_endpoint.notes[-1]


def test_build_lan_endpoint_warns_without_network_interface(set_variables, set_interfaces):
    set_interfaces(lo="127.0.0.1")
    set_variables(lan=1)
    assert "Phones cannot reach" in build_lan_endpoint(read_network_config(), 8000).notes[-1]
