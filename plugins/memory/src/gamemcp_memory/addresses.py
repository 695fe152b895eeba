"""Which hosts and addresses web_fetch may read. Nothing here touches the network."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NAT64 = ip_network("64:ff9b::/96")
# Python counts most of this block, which is set aside for protocols, as global in some releases.
_PROTOCOL_BLOCK = ip_network("192.0.0.0/24")


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet. An IPv6 address that wraps an IPv4 one is judged by that."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        wrapped = IPv4Address(parsed.packed[-4:]) if parsed in _NAT64 else parsed.ipv4_mapped or parsed.sixtofour
        if wrapped is not None:
            return is_public(str(wrapped))
        if parsed.is_site_local:
            return False
    return parsed.is_global and not (parsed.is_multicast or parsed.is_reserved or parsed in _PROTOCOL_BLOCK)


def is_listed(host: str, port: int, listed: Iterable[str]) -> bool:
    """Whether a list of HOST and HOST:PORT entries names this one. An IPv6 address is written in brackets."""
    name = f"[{host}]" if ":" in host else host.lower()
    return any(entry.strip().lower() in (name, f"{name}:{port}") for entry in listed)
