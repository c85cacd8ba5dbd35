"""Local IPv4 addresses, read from the network interface list without sending packets."""

import re
import socket
from ipaddress import IPv4Address

import psutil

# Names of the network interfaces of containers, virtual machines and VPNs, which LAN clients cannot
# reach.
_VIRTUAL_INTERFACE = re.compile(
    r"^(br-|bridge|cni|docker|lx[cd]|podman|ppp|tap|u?tun|vbox|veth|virbr|vm|wg|zt)"
    r"|tailscale|virtual|vpn",
    re.IGNORECASE,
)


def list_lan_addresses() -> list[str]:
    """Return the addresses of active interfaces: physical before virtual, private before public."""
    active_names = {name for name, state in psutil.net_if_stats().items() if state.isup}
    candidates = [
        (name, IPv4Address(address.address))
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if name in active_names and address.family == socket.AF_INET
    ]
    candidates.sort(
        key=lambda pair: (bool(_VIRTUAL_INTERFACE.search(pair[0])), not pair[1].is_private)
    )
    return [str(ip) for _, ip in candidates if not ip.is_loopback and not ip.is_link_local]
