"""For a credential that must be used again, and so can't be stored as a hash."""

import base64
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

LEAST_KEY_LENGTH = 32


@dataclass(frozen=True)
class Cipher:
    # Gives random text that is kept apart from the state and its backups.
    read_key: Callable[[], str]

    def encrypt(self, text: str) -> str:
        return self._fernet().encrypt(text.encode()).decode()

    def decrypt(self, encrypted: str) -> str | None:
        """None if it was encrypted under another key, or has been changed."""
        from cryptography.fernet import InvalidToken

        try:
            return self._fernet().decrypt(encrypted.encode()).decode()
        except InvalidToken:
            return None

    def _fernet(self) -> "Fernet":
        # Imported here, so that the tools and commands start without it.
        from cryptography.fernet import Fernet

        return Fernet(base64.urlsafe_b64encode(hashlib.sha256(self.read_key().encode()).digest()))
