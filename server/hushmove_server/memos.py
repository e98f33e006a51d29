"""A memo lets any replica continue a device's last request, though none stores anything about the device.

It is that request's kept key, sealed under a key that belongs to one model.
"""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from hushmove.wire import Refusal, RefusedError, Ticket
from hushmove_daemon.keys import derive

_VERSION = b"\x01"
_KEY_ID_SIZE = 4


class Memos:
    def __init__(self, secret: bytes, model_digest: bytes) -> None:
        key = derive(secret, "memo", model_digest)
        self._cipher = AESSIV(key)  # needs no nonce, so replicas have nothing to agree on
        self._prefix = _VERSION + derive(key, "key id")[:_KEY_ID_SIZE]

    def seal(self, ticket: Ticket, kept_key: bytes) -> bytes:
        head = self._prefix + ticket.id
        return head + self._cipher.encrypt(kept_key, [head])

    def open(self, memo: bytes) -> bytes:
        head_size = len(self._prefix) + 16
        if memo.startswith(self._prefix) and len(memo) > head_size:
            try:
                return self._cipher.decrypt(memo[head_size:], [memo[:head_size]])
            except InvalidTag:
                pass
        raise RefusedError(Refusal.STALE_MEMO)
