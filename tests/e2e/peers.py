"""ZeroMQ's wire format, for tests that play a peer that is not Weir."""

GREETING = b"\xff" + bytes(8) + b"\x7f\3\0" + b"NULL".ljust(52, b"\0")
HANDSHAKE = GREETING + b"\4\x1c\5READY\x0bSocket-Type\0\0\0\6DEALER"


def say(peer, frame):
    """ZeroMQ takes no message before it has sent its own handshake."""
    peer.settimeout(60)
    peer.sendall(HANDSHAKE)
    heard = b""
    while b"READY" not in heard:
        chunk = peer.recv(4096)
        assert chunk, "it hung up"
        heard += chunk
    peer.sendall(frame)
