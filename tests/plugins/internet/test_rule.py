"""The rule as a pure function. No address here is looked up or connected to."""

from ipaddress import ip_network

import pytest

from sayso_internet.rule import Allowance, permitted

PRIVATE = """127.0.0.1 127.8.9.10 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254
100.64.0.1 100.100.100.200 192.0.0.192 168.63.129.16 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
:: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff0e::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1
64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001:0:1:2::3"""
PUBLIC = ["93.184.215.14", "172.32.0.1", "2a00:1450:4001::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"]


def test_private_and_local_addresses_are_refused_and_public_ones_pass():
    assert permitted("example.org", 443, PRIVATE.split() + PUBLIC, []) == PUBLIC


def test_this_machines_public_addresses_are_local():
    own = [ip_network("93.184.215.14/32"), ip_network("2a00:1450:4001::/64")]
    assert permitted("example.org", 443, PUBLIC, [], own) == ["172.32.0.1"]


@pytest.mark.parametrize(
    ("entry", "host", "port", "address", "passes"),
    [
        ("192.168.1.0/24", "nas", 80, "192.168.1.7", True),
        ("192.168.1.0/24", "nas", 80, "192.168.2.7", False),
        ("127.0.0.1:8080", "localhost", 8080, "127.0.0.1", True),
        ("127.0.0.1:8080", "localhost", 11434, "127.0.0.1", False),
        ("http://127.0.0.1:8080/", "localhost", 8080, "::ffff:127.0.0.1", True),
        ("[::1]:8080", "localhost", 8080, "::1", True),
        ("::1", "localhost", 1, "::1", True),
        ("NAS.local", "nas.local.", 80, "10.0.0.2", True),
        ("büro.local", "xn--bro-hoa.local", 80, "10.0.0.2", True),
        ("nas.local", "nas.local.example.org", 80, "10.0.0.2", False),
        ("nas.local", "other.nas.local", 80, "10.0.0.2", False),
    ],
)
def test_the_owner_allows_exactly_what_they_list(entry, host, port, address, passes):
    assert permitted(host, port, [address], [Allowance.parse(entry)]) == [address] * passes


@pytest.mark.parametrize("entry", ["", "*", "10.0.0.0/33", "192.168.1", "nas:http", "nas/admin", "a b"])
def test_an_entry_that_cannot_be_read_is_an_error(entry):
    with pytest.raises(ValueError, match="is not like"):
        Allowance.parse(entry)
