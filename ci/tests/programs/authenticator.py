# SPDX-License-Identifier: MIT
"""usage: authenticator.py CA PEER

The switch's end of EAP-TLS (RFC 5216) over IEEE 802.1X, on the guest's loopback, which hostapd
refuses. It sends no fragments, and takes none.
"""

import contextlib
import itertools
import signal
import socket
import ssl
import struct
import sys

EAPOL = 0x888E
GROUP = bytes.fromhex("0180c2000003")
PACKET, START = 0, 1
REQUEST, RESPONSE, SUCCESS = 1, 2, 3
IDENTITY, TLS = 1, 13
HAS_LENGTH, STARTS = 0x80, 0x20

wire = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
wire.bind(("lo", EAPOL))
numbers = itertools.count(1)


def send(code: int, number: int, data: bytes = b"") -> None:
    size = 4 + len(data)
    frame = struct.pack("!BBHBBH", 2, PACKET, size, code, number, size) + data
    wire.sendto(frame, ("lo", EAPOL, 0, 0, GROUP))


def ask(number: int, data: bytes) -> bytes:
    send(REQUEST, number, data)
    while True:
        frame = wire.recv(65536)
        if frame[1] == PACKET and frame[4:6] == bytes([RESPONSE, number]):
            return frame[8:]


def main(authority: str, identity: str) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(authority)
    context.load_cert_chain(identity)
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = context.wrap_bio(incoming, outgoing, server_side=True)

    print("ready", flush=True)
    while wire.recv(65536)[1] != START:
        pass
    ask(next(numbers), bytes([IDENTITY]))
    request = bytes([TLS, STARTS])
    while not tls.version():
        answer = ask(next(numbers), request)
        incoming.write(answer[6 if answer[1] & HAS_LENGTH else 2 :])
        with contextlib.suppress(ssl.SSLWantReadError):
            tls.do_handshake()
        request = bytes([TLS, 0]) + outgoing.read()
    last = next(numbers)
    ask(last, request)
    send(SUCCESS, last)
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
