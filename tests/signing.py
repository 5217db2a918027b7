"""Keys and signed statements, for the tests of audits."""

import base64
import json

from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


def key_pair(folder, name):
    key, private, public = Ed25519PrivateKey.generate(), folder / name, folder / f"{name}.pub"
    private.write_bytes(
        key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    )
    public.write_bytes(
        key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
    )
    return private, public


def payload(path):
    return base64.b64decode(json.loads(path.read_bytes())["payload"])
