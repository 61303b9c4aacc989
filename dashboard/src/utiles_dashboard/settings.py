# SPDX-License-Identifier: MIT
"""What the command line sets."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    data: Path
    database: str | None = None
    report_interval: int = 30
    retention_days: int = 30
    max_size: int = 10 << 30
    # Browsers reach this server by HTTPS, directly or through a proxy.
    https: bool = False
    behind_proxy: bool = False
    # For the instructions on enrolling: where devices connect, if not where browsers do.
    device_url: str | None = None
    port: int | None = None
    device_port: int | None = None
    self_signed: bool = False
    # For provisioning files: what devices are to trust, and the chain that this server was given.
    device_ca: Path | None = None
    tls_cert: Path | None = None

    @property
    def symbols(self) -> Path:
        return self.data / "symbols"

    @property
    def bundles(self) -> Path:
        return self.data / "bundles"

    @property
    def tls(self) -> Path:
        return self.data / "tls"

    @property
    def ports_without_tls(self) -> list[int]:
        """A device cannot use these."""
        has_certificate = self.self_signed or self.tls_cert
        ports = (None if self.https else self.port, None if has_certificate else self.device_port)
        return [] if self.behind_proxy else [port for port in ports if port]
