"""DSSE envelopes, signed and checked by securesystemslib."""

import json
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import Error as SigningError
from securesystemslib.signer import CryptoSigner, Key, Signer, SSlibKey

from harness import storage
from harness.errors import FileError

PAYLOAD_TYPE = "application/vnd.in-toto+json"
_BAD_KEY = (ValueError, TypeError, UnsupportedAlgorithm)


def load_signer(path: Path) -> Signer:
    try:
        return CryptoSigner(load_pem_private_key(storage.read_bytes(path), None))
    except _BAD_KEY as error:
        remedy = "Make one: openssl genpkey -algorithm ed25519 -out key.pem"
        raise FileError(path, None, "is not an unencrypted private key in PEM", remedy) from error


def load_public_key(path: Path) -> Key:
    try:
        return SSlibKey.from_crypto(load_pem_public_key(storage.read_bytes(path)))
    except _BAD_KEY as error:
        remedy = "From a private key: openssl pkey -in key.pem -pubout -out key.pub"
        raise FileError(path, None, "is not a public key in PEM", remedy) from error


def sealed(statement: bytes, signer: Signer) -> bytes:
    envelope = Envelope(statement, PAYLOAD_TYPE, {})
    envelope.sign(signer)
    return json.dumps(envelope.to_dict()).encode() + b"\n"


def opened(content: bytes) -> Envelope | None:
    """None for a bare statement. Raises ValueError for what is neither."""
    try:
        document = json.loads(content)
        return Envelope.from_dict(document) if "payload" in document else None
    except (KeyError, TypeError, AttributeError, RecursionError, SigningError) as error:
        raise ValueError("not a statement or an envelope") from error


def is_signed_by(envelope: Envelope, key: Key) -> bool:
    try:
        envelope.verify([key], threshold=1)
    except SigningError:
        return False
    return envelope.payload_type == PAYLOAD_TYPE
