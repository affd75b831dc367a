"""Keeps one broken TLS connection from taking a cluster's others with it. Dask's workers preload this.

Python leaves a socket's failure in OpenSSL's queue of errors, and then reports it for the thread's next socket that
has to wait (https://github.com/python/cpython/issues/148594). Dask keeps all of its sockets in one thread.
"""

import contextlib
import ssl
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def _forgetting_failure() -> Iterator[None]:
    try:
        yield
    except ConnectionError, TimeoutError:
        # Nothing empties the queue by name, but refusing a list of ciphers does.
        with contextlib.suppress(ssl.SSLError):
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("none at all")
        raise


class _Socket(ssl.SSLSocket):
    def read(self, *args: Any, **kwargs: Any) -> bytes:
        with _forgetting_failure():
            return super().read(*args, **kwargs)

    def send(self, *args: Any, **kwargs: Any) -> int:
        with _forgetting_failure():
            return super().send(*args, **kwargs)

    def do_handshake(self, *args: Any, **kwargs: Any) -> None:
        with _forgetting_failure():
            super().do_handshake(*args, **kwargs)


def dask_setup(_node: object = None) -> None:
    ssl.SSLContext.sslsocket_class = _Socket
