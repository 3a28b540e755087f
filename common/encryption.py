"""Secrets at rest, under a key derived from the site's secret, which is not in the database."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac


def encrypt(secret: str) -> str:
    return _fernet().encrypt(secret.encode()).decode() if secret else ""


def decrypt(stored: str) -> str:
    """Empty if it was saved under another site secret."""
    try:
        return _fernet().decrypt(stored).decode() if stored else ""
    except InvalidToken:
        return ""


def _fernet() -> Fernet:
    derived = salted_hmac("secrets at rest", "", settings.SECRET_KEY, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(derived))
