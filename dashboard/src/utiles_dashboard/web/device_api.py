# SPDX-License-Identifier: MIT
"""The requests of a device."""

import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestedRangeNotSatisfiable

from .. import clock, enrolment, ingest, protocol, refusals, updates
from ..database import Row
from ..errors import DashboardError, NotFoundError, RateLimitError, RefusedError
from . import security
from .context import connection, db, services

MAX_BODY = 1 << 20
_MAX_ENROLMENT = 4 << 10
GZIP = 16 + zlib.MAX_WBITS
BUNDLES = "/api/v1/device/bundles/"
# What a transfer holds in memory while its device is slow.
_CHUNK = 128 << 10

blueprint = Blueprint("device_api", __name__, url_prefix="/api/v1/device")
_log = logging.getLogger(__name__)


def _too_large(limit: int, when: str = "") -> DashboardError:
    return DashboardError(f"the body is over {limit} bytes{when}", "too-large", 413)


def _body(limit: int) -> bytes:
    if request.content_length is None:
        raise DashboardError("the request needs a Content-Length", "length-required", 411)
    if request.content_length > limit:
        raise _too_large(limit)
    request.max_content_length = limit
    body = request.get_data()
    if len(body) < request.content_length:
        raise DashboardError("the connection ended before the body", "bad-request", 400)
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding == "identity":
        return body
    if encoding != "gzip":
        raise DashboardError("Content-Encoding: expected gzip or none")
    decompressor = zlib.decompressobj(GZIP)
    try:
        plain = decompressor.decompress(body, limit + 1)
    except zlib.error as error:
        raise DashboardError(f"the body is not gzip: {error}") from None
    if len(plain) > limit:
        raise _too_large(limit, " when decompressed")
    if not decompressor.eof or decompressor.unused_data:
        raise DashboardError("the body is not one whole gzip stream")
    return plain


def _refuse(error: DashboardError) -> NoReturn:
    services().refusal_limit.hit(request.remote_addr)
    if isinstance(error, RefusedError):
        with suppress(RateLimitError):
            # Strangers must not keep the database busy, from however many addresses.
            services().refusal_log_limit.hit(error.code if error.who.get("device") else None)
            refusals.record(db(), error, request.remote_addr or "")
    raise error


def _device() -> Row:
    try:
        # The body may be slow to come, so the connection is not kept.
        with db().read() as own:
            device = enrolment.authenticate(own, security.bearer())
    except DashboardError as error:
        _refuse(error)
    services().device_limit.hit(device.id)
    return device


def _store(delivery: ingest.Delivery) -> ingest.Outcome:
    if outcome := services().deliveries.submit(delivery.device, delivery):
        return outcome
    _device()  # Says so if it has just been revoked.
    raise DashboardError("this device has just been joined to another", "busy", 503)


@blueprint.post("/enrol")
@security.public
def enrol() -> ResponseReturnValue:
    interval_s = services().interval_s()
    try:
        fields = protocol.Fields.parse(_body(_MAX_ENROLMENT))
        device, is_new = enrolment.enrol(db(), fields, interval_s)
    except DashboardError as error:
        _refuse(error)
    answer = {"device": device.uid, "name": device.name, "interval_s": interval_s}
    return answer, 201 if is_new else 200


@blueprint.post("/report")
@security.public
def report() -> ResponseReturnValue:
    device = _device()
    try:
        parsed = protocol.report(protocol.Fields.parse(_body(MAX_BODY)))
    except DashboardError as error:
        _log.warning("refused a report from device %s: %s", device.uid, error)
        raise
    arrived, interval_s = clock.now(), services().interval_s()
    sites = {event.site for event in parsed.events if event.site}
    prepared = services().sites.prepare(sites)
    outcome = _store(ingest.Delivery(device.id, arrived, parsed, interval_s, prepared))
    answer: dict[str, object] = {"stored": outcome.stored, "duplicates": outcome.duplicates}
    answer |= {"interval_s": interval_s} | ({"update": outcome.offer} if outcome.offer else {})
    if not parsed.problems:
        return answer
    first, *others = parsed.problems
    message = first + (f" (and {len(others)} more)" if others else "")
    _log.warning("left out part of a report from device %s: %s", device.uid, message)
    return answer | {"error": {"code": "partly-stored", "message": message}}, 422


@blueprint.put("/metrics")
@security.public
def metrics() -> ResponseReturnValue:
    device = _device()
    page = _body(MAX_BODY)
    is_compressed = request.headers.get("Content-Encoding", "").lower() == "gzip"
    body = request.get_data() if is_compressed else zlib.compress(page, 1, GZIP)
    _store(ingest.Delivery(device.id, clock.now(), metrics=body))
    return "", 204


def _chunks(path: Path, start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, _CHUNK):
        # Thousands of transfers may be waiting, so none keeps the file open.
        with path.open("rb") as file:
            chunk = os.pread(file.fileno(), min(_CHUNK, end - offset), offset)
        yield chunk


@blueprint.get("/bundles/<ticket>.raucb")
@security.public
def bundle(ticket: str) -> ResponseReturnValue:
    """Flask's send_file() would read from the start of the file to find each range."""
    # RAUC gives up at once after 404, and tries again after any other error.
    if not (found := updates.bundle_for(connection(), ticket)):
        raise NotFoundError("offer")
    shelf = services().bundles.shelf
    if not shelf.fetch(connection(), found.digest, found.size):
        raise DashboardError("the bundle's file is missing; upload it again", "missing", 503)
    start, end, response = 0, found.size, Response(mimetype="application/octet-stream")
    if request.range and len(request.range.ranges) == 1:
        if not (span := request.range.range_for_length(found.size)):
            raise RequestedRangeNotSatisfiable(found.size)
        start, end = span
        response.status_code = 206
        response.headers["Content-Range"] = f"bytes {start}-{end - 1}/{found.size}"
    response.response = _chunks(shelf.path(found.digest), start, end)
    response.content_length, response.accept_ranges = end - start, "bytes"
    response.set_etag(found.digest)
    return response
