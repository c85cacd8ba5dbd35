"""Tests of self-signed certificate creation and of the validation of supplied certificates."""

import stat
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from practice.config.network import read_network_config
from practice.server.certificates import (
    Certificate,
    get_or_create_self_signed,
    write_self_signed_certificate,
)
from practice.server.lan import build_lan_endpoint
from scoring.errors import InputError

LAN_ADDRESS = "192.168.1.20"


def get_time_days_ago(days):
    return datetime.now(UTC) - timedelta(days)


@pytest.fixture
def issue_certificate(tmp_path):
    def write_certificate(name="hardop.school.test", age_days=1):
        paths = tmp_path / f"{name[2:]}.crt", tmp_path / f"{name[2:]}.key"
        write_self_signed_certificate(*paths, [name], get_time_days_ago(age_days))
        return paths

    return write_certificate


def test_self_signed_certificate_has_private_key_file_and_meets_apple_requirements(set_variables):
    certificate = get_or_create_self_signed(LAN_ADDRESS)
    assert stat.S_IMODE(certificate.path.with_suffix(".key").stat().st_mode) == 0o600
    assert certificate.names == [LAN_ADDRESS, "127.0.0.1", "localhost"]
    get_extension = certificate.leaf.extensions.get_extension_for_class
    assert list(get_extension(x509.ExtendedKeyUsage).value) == [
        x509.ExtendedKeyUsageOID.SERVER_AUTH
    ]
    assert not get_extension(x509.BasicConstraints).value.ca
    assert (
        certificate.leaf.not_valid_after_utc - certificate.leaf.not_valid_before_utc
    ).days <= 398


def test_self_signed_certificate_is_stored_per_host(set_variables):
    at_school, at_home = (
        get_or_create_self_signed(LAN_ADDRESS),
        get_or_create_self_signed("10.0.0.7"),
    )
    assert at_home.covers_host("10.0.0.7") and not at_home.covers_host(LAN_ADDRESS)
    assert get_or_create_self_signed(LAN_ADDRESS).fingerprint == at_school.fingerprint


@pytest.mark.parametrize("age_days", [360, 400, -5, None])
def test_self_signed_certificate_is_renewed_if_expiring_not_yet_valid_or_corrupt(
    set_variables, age_days
):
    path = get_or_create_self_signed(LAN_ADDRESS).path
    if age_days:
        write_self_signed_certificate(
            path, path.with_suffix(".key"), [LAN_ADDRESS], get_time_days_ago(age_days)
        )
    else:
        path.write_text("half a file")
    leaf = get_or_create_self_signed(LAN_ADDRESS).leaf
    assert (
        leaf.not_valid_before_utc
        < get_time_days_ago(0)
        < get_time_days_ago(-300)
        < leaf.not_valid_after_utc
    )


def test_build_lan_endpoint_takes_host_from_supplied_certificate(set_variables, issue_certificate):
    certificate, key = issue_certificate()
    set_variables(lan=1, host="127.0.0.1", cert=certificate, key=key)
    assert build_lan_endpoint(read_network_config(), 443).url == "https://hardop.school.test"


def test_build_lan_endpoint_requires_url_covered_by_wildcard_certificate(
    set_variables, issue_certificate
):
    certificate, key = issue_certificate("*.school.test")
    set_variables(lan=1, host="127.0.0.1", cert=certificate, key=key)
    for url in ("", "https://deep.hardop.school.test", "https://school.test"):
        set_variables(url=url)
        with pytest.raises(InputError, match=r"is for \*.school.test, not for"):
            build_lan_endpoint(read_network_config(), 8000)
    set_variables(url="hardop.school.test:8443")
    assert read_network_config().port == 8443
    assert build_lan_endpoint(read_network_config(), 8443).url == "https://hardop.school.test:8443"


def test_from_files_loads_combined_pem_with_bom_crlf_and_bag_attributes(issue_certificate):
    certificate, key = issue_certificate()
    text = f"Bag Attributes\n    friendlyName: school\n{key.read_text()}{certificate.read_text()}"
    certificate.write_text(text, "utf-8-sig", newline="\r\n")
    assert Certificate.from_files(certificate).covers_host("hardop.school.test")


def get_load_error(*paths):
    with pytest.raises(InputError) as raised:
        Certificate.from_files(*paths)
    return str(raised.value)


def test_from_files_reports_specific_error_for_each_invalid_input(issue_certificate, tmp_path):
    certificate, key = issue_certificate()
    assert "does not belong to" in get_load_error(certificate, issue_certificate("other.test")[1])
    assert "expired on" in get_load_error(*issue_certificate("old.test", age_days=400))
    assert "not valid before" in get_load_error(*issue_certificate("early.test", age_days=-5))
    assert "holds no certificate" in get_load_error(key, certificate)
    assert "Name the certificate's key" in get_load_error(certificate)
    assert "No such file" in get_load_error(certificate, tmp_path / "missing")

    der_path = tmp_path / "binary.cer"
    leaf = Certificate.from_files(certificate, key).leaf
    der_path.write_bytes(leaf.public_bytes(serialization.Encoding.DER))
    assert "PEM form" in get_load_error(der_path, key)

    encrypted_key = serialization.load_pem_private_key(key.read_bytes(), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"password"),
    )
    key.write_bytes(encrypted_key)
    assert "locked with a password" in get_load_error(certificate, key)
