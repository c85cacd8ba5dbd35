"""TLS certificates for `--lan`: validation of a supplied one, and creation of self-signed ones."""

import ssl
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from practice.config.network import LOOPBACK
from scoring.errors import InputError
from scoring.paths import get_data_directory

# Apple devices reject any certificate that is valid for more than 825 days.
LIFETIME = timedelta(days=365)
RENEWAL_MARGIN = timedelta(days=14)


@dataclass(frozen=True)
class Certificate:
    """A validated server certificate and its SSL context."""

    path: Path
    leaf: x509.Certificate
    context: ssl.SSLContext

    @classmethod
    def from_files(cls, path: Path, key_path: Path | None = None) -> Self:
        """Load a PEM certificate and its key, which is in the same file if `key_path` is None.

        Raises InputError if either is unreadable, they do not match, or the certificate is not
        valid now.
        """
        leaf, key_path = _read_leaf(path), key_path or path
        _check_key(key_path, leaf, path)
        start, end = leaf.not_valid_before_utc, leaf.not_valid_after_utc
        if end < datetime.now(UTC):
            raise InputError(f"The certificate {path} expired on {end:%Y-%m-%d}. Get a new one.")
        if start > datetime.now(UTC):
            raise InputError(
                f"The certificate {path} is not valid before {start:%Y-%m-%d}. Check the clock."
            )
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(path, key_path)
        except ssl.SSLError as error:
            raise InputError(f"The certificate {path} cannot be used: {error.reason}.") from error
        return cls(path, leaf, context)

    @property
    def names(self) -> list[str]:
        """The DNS names and IP addresses in the subjectAltName extension, in lower case."""
        try:
            names = self.leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        except x509.ExtensionNotFound:
            return []
        name_types = (x509.DNSName, x509.IPAddress)
        return [str(name.value).lower() for name in names if isinstance(name, name_types)]

    @property
    def fingerprint(self) -> str:
        return self.leaf.fingerprint(hashes.SHA256()).hex(":").upper()

    @property
    def expires_soon(self) -> bool:
        return self.leaf.not_valid_after_utc < datetime.now(UTC) + RENEWAL_MARGIN

    def covers_host(self, host: str) -> bool:
        return bool({host, f"*.{host.partition('.')[2]}"} & set(self.names))


def get_or_create_self_signed(host: str) -> Certificate:
    """Return the stored self-signed certificate for `host`, renewing it if necessary.

    Each host has its own, so that browser exceptions stay valid when a laptop returns to a network.
    """
    stem = get_data_directory() / "certificates" / host.replace(":", "-")
    path, key_path = Path(f"{stem}.crt"), Path(f"{stem}.key")
    with suppress(InputError):
        if not (
            existing := Certificate.from_files(path, key_path)
        ).expires_soon and existing.covers_host(host):
            return existing
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Start the certificate's validity one day early, to tolerate client clock skew.
    start = datetime.now(UTC) - timedelta(days=1)
    write_self_signed_certificate(path, key_path, [host, LOOPBACK, "localhost"], start)
    return Certificate.from_files(path, key_path)


def write_self_signed_certificate(
    path: Path, key_path: Path, hosts: list[str], start: datetime
) -> None:
    """Write a P-256 key and a certificate for `hosts` that is valid for `LIFETIME` from `start`."""
    key = ec.generate_private_key(ec.SECP256R1())
    public_key = key.public_key()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"Hardop at {hosts[0]}"[:64])])
    leaf = (
        x509.CertificateBuilder(name, name, public_key, x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFETIME)
        .add_extension(
            x509.SubjectAlternativeName(map(_to_general_name, dict.fromkeys(hosts))), False
        )
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), False)
        # Mark the certificate as not a CA, so that a device that trusts it does not also trust
        # other certificates signed with its key.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    key_path.touch(0o600)
    key_path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    path.write_bytes(leaf.public_bytes(pem))


def _to_general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error


def _read_leaf(path: Path) -> x509.Certificate:
    content = _read_file(path)
    try:
        return x509.load_pem_x509_certificates(content)[0]
    except ValueError as error:
        raise InputError(
            f"{path} holds no certificate in PEM form (-----BEGIN CERTIFICATE-----). Convert a "
            ".pfx with `openssl pkcs12 -nodes`, and a binary .cer with `openssl x509 -inform der`."
        ) from error


def _check_key(path: Path, leaf: x509.Certificate, leaf_path: Path) -> None:
    content = _read_file(path)
    try:
        key = serialization.load_pem_private_key(
            content, password=None, unsafe_skip_rsa_key_validation=True
        )
    except TypeError as error:
        raise InputError(
            f"The key {path} is locked with a password. "
            "Make an unlocked copy with `openssl pkey -in LOCKED -out UNLOCKED`."
        ) from error
    except (ValueError, UnsupportedAlgorithm) as error:
        raise InputError(
            f"{path} holds no private key in PEM form. Name the certificate's key with --key."
        ) from error
    if key.public_key() != leaf.public_key():
        raise InputError(f"The key {path} does not belong to the first certificate in {leaf_path}.")
