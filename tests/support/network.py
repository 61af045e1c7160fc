"""Loopback proxies and a made-up certificate authority."""

import base64
import select
import socket
import socketserver
import ssl
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HOST = "provider.test"  # which only these proxies can find


class Authority:
    """`file` holds its certificate, and `server` is a context for a server that it has vouched for."""

    def __init__(self, folder):
        key, servers_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        names = x509.SubjectAlternativeName([x509.DNSName(HOST), x509.IPAddress(ip_address("127.0.0.1"))])
        self.file, chain = folder / "authority.pem", folder / "server.pem"
        self.file.write_bytes(_certificate("Made-up", key, key, x509.BasicConstraints(True, None)))
        private = servers_key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        chain.write_bytes(_certificate(HOST, servers_key, key, names) + private)
        self.server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.load_cert_chain(chain)


def _certificate(subject, key, signer, extension):
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={name}") for name in ("Made-up", subject))
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    # macOS trusts no server whose certificate does not name this use.
    builder = builder.add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), False)
    signed = builder.add_extension(extension, critical=False).sign(signer, hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.PEM)


class FakeProxy(socketserver.ThreadingTCPServer):
    """Speaks HTTP's CONNECT and SOCKS 5 on one port, and leads every connection to one loopback port."""

    daemon_threads = True

    def __init__(self, leads_to, account=None, host="127.0.0.1", tls=None):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), _Tunnel)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.leads_to, self.account, self.port = leads_to, account, self.server_address[1]
        self.asked = []  # each connection's protocol and host
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass

    def stop(self):
        self.shutdown()
        self.server_close()


class _Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        if self.socks() if self.rfile.read(1) == b"\5" else self.connect():
            with socket.create_connection(("127.0.0.1", self.server.leads_to)) as far:
                other = {self.request: far, far: self.request}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def socks(self):
        self.counted()
        self.wfile.write(b"\5\2" if self.server.account else b"\5\0")
        if self.server.account:
            self.rfile.read(1)
            is_known = b":".join([self.counted(), self.counted()]).decode() == self.server.account
            self.wfile.write(b"\1\0" if is_known else b"\1\1")
            if not is_known:
                return False
        self.rfile.read(4)
        self.server.asked.append(("socks", self.counted().decode()))
        self.rfile.read(2)
        return self.wfile.write(b"\5\0\0\1" + bytes(6))

    def connect(self):
        head = b""
        while (line := self.rfile.readline()).strip():
            head += line
        if self.server.account and base64.b64encode(self.server.account.encode()) not in head:
            self.wfile.write(b"HTTP/1.1 407 Who are you\r\ncontent-length: 0\r\n\r\n")
            return False
        self.server.asked.append(("http", head.split()[1].decode().rpartition(":")[0]))
        return self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
