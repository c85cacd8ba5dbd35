"""The URL and the TLS certificate that `--lan` offers to devices on the local network."""

import sys
from dataclasses import dataclass

import segno

from practice.config.network import LOOPBACK, NetworkConfig, format_origin, is_loopback
from practice.server.certificates import Certificate, get_or_create_self_signed
from practice.server.interfaces import list_lan_addresses
from scoring.errors import InputError


@dataclass(frozen=True)
class LanEndpoint:
    """The site's LAN URL and certificate, with `notes` to print for the operator."""

    url: str
    certificate: Certificate
    notes: list[str]

    def print_instructions(self) -> None:
        qr_code = segno.make_qr(f"{self.url}/")
        # A compact QR code is a quarter of the size, but needs Unicode half-block characters.
        qr_code.terminal(out=sys.stdout, compact=sys.stdout.encoding.lower() == "utf-8", border=2)
        print(*self.notes, sep="\n")


def build_lan_endpoint(network: NetworkConfig, port: int) -> LanEndpoint:
    """Choose the host and the certificate: the one in `network`, or else a self-signed one."""
    addresses = _list_listening_addresses(network)
    if network.certificate:
        certificate = Certificate.from_files(network.certificate, network.key)
        host = select_certified_host(certificate, network)
        notes = [f"The certificate lasts until {certificate.leaf.not_valid_after_utc:%Y-%m-%d}."]
    else:
        certificate = get_or_create_self_signed(host := network.public_host or addresses[0])
        notes = [
            "Hardop made its own certificate, so each browser will warn at the first visit.",
            f"Its SHA-256 fingerprint is {certificate.fingerprint}",
        ]
    if is_loopback(host):
        notes.append("Phones cannot reach this address: it is on no network but this computer.")
    elif host not in addresses:
        notes.append(f"On the school's network, the name {host} must lead to {addresses[0]}.")
    elif other_addresses := [address for address in addresses if address != host]:
        notes.append(
            f"If phones cannot connect, start with --host {' or --host '.join(other_addresses)}."
        )
    return LanEndpoint(network.url or format_origin("https", host, port), certificate, notes)


def select_certified_host(certificate: Certificate, network: NetworkConfig) -> str:
    """Return a host of this site that `certificate` covers, or raise InputError."""
    names = [name for name in certificate.names if not name.startswith("*") and _is_domain(name)]
    candidates = [*_list_listening_addresses(network), *names]
    for host in [network.public_host] if network.url else candidates:
        if certificate.covers_host(host):
            return host
    raise InputError(
        f"The certificate {certificate.path} is for {', '.join(certificate.names) or 'no name'}, "
        f"not for {network.public_host or candidates[0]}. "
        "Give an address that it covers with --url."
    )


def _list_listening_addresses(network: NetworkConfig) -> list[str]:
    return (list_lan_addresses() or [LOOPBACK]) if network.binds_all_interfaces else [network.host]


def _is_domain(name: str) -> bool:
    return ":" not in name and not name.replace(".", "").isdigit()
