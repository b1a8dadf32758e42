"""Open a TCP connection and close it. Nothing is sent."""

import socket
from collections.abc import Callable


def run(say: Callable[..., None], host: str, port: int, seconds: float) -> None:
    say(step="looking up its name")
    errors = []
    for family, kind, protocol, _, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[:4]:
        say(step="connecting")
        try:
            with socket.socket(family, kind, protocol) as connection:
                connection.settimeout(seconds)
                return connection.connect(address)
        except OSError as error:
            errors.append(error)
    # A refusal shows that the host is there, which says more than another address's silence.
    if any(isinstance(error, ConnectionRefusedError) for error in errors):
        return say(error="Connection refused")
    return say(error=errors[0].strerror) if errors[0].strerror else say(trouble="no-answer", seconds=seconds)
