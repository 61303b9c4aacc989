# SPDX-License-Identifier: MIT
"""Service discovery, each device's relayed page, and what the dashboard itself knows."""

import zlib
from collections.abc import Iterator

import sqlalchemy as sa
from flask import Blueprint, Response, jsonify, request, url_for
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from .. import clock, faults, fleet, labels, policies, rollouts, schema
from ..errors import DashboardError
from ..schema import devices
from .context import connection
from .device_api import GZIP

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"
# Not `device`, which node exporter uses for disks and network interfaces.
_DEVICE_LABELS = ("utiles_device", "device_name", "utiles_group")
_NAMING = devices.c["uid", "name", "group_name"]
_FAULT_LABELS = ("fault", "state", "exe", "function", "tile", "access")
# Enough for any alert, without letting faults flood Prometheus with series.
_FAULTS_SHOWN = 1000

blueprint = Blueprint("prometheus", __name__)


@blueprint.get("/prometheus/targets")
def targets() -> Response:
    prefix = url_for(".device_metrics", uid="-").removesuffix("-")
    common = {"__scheme__": request.scheme}
    query = sa.select(*_NAMING, devices.c.image, devices.c.tags, devices.c.arch)
    query = query.where(fleet.ACTIVE, labels.within(labels.scope(request.args)))
    return jsonify(
        [
            {
                "targets": [request.host],
                "labels": common
                | {"__metrics_path__": prefix + row.uid, "__meta_utiles_image": row.image}
                | {"instance": row.uid, "__meta_utiles_tags": f",{row.tags},"}
                | {"__meta_utiles_arch": row.arch}
                | dict(zip(_DEVICE_LABELS, row, strict=False)),
            }
            for row in connection().execute(query.order_by(devices.c.id))
        ]
    )


@blueprint.get("/prometheus/devices/<uid>")
def device_metrics(uid: str) -> Response:
    """Fails for a page that is out of date, so that Prometheus sets `up` to 0."""
    device = fleet.get(connection(), uid)
    table = schema.device_metrics
    page = connection().execute(sa.select(table).where(table.c.device_id == device.id)).first()
    patience = device.silent_after - (device.last_seen or device.enrolled)
    if page is None or page.time + patience < clock.now():
        raise DashboardError("this device has sent no metrics lately", "stale", 503)
    response = Response(content_type=_TEXT_FORMAT, headers={"Vary": "Accept-Encoding"})
    if request.accept_encodings["gzip"]:
        response.content_encoding = "gzip"
        response.data = page.body
    else:
        response.data = zlib.decompress(page.body, GZIP)
    return response


class _Fleet(Collector):
    def collect(self) -> Iterator[Metric]:
        for name, text, label, counts in (
            ("devices", "Devices with each status.", "status", fleet.counts(connection())),
            ("faults", "Faults in each state.", "state", faults.by_state(connection())),
            ("rollouts", "Rollouts in each state.", "state", rollouts.by_state(connection())),
        ):
            family = GaugeMetricFamily(f"utiles_fleet_{name}", text, labels=[label])
            for value, count in counts.items():
                family.add_metric([value], count)
            yield family
        yield self._faults()
        yield from self._devices()
        yield self._exposures()

    def _faults(self) -> Metric:
        family = GaugeMetricFamily(
            "utiles_fleet_fault_raised_timestamp_seconds",
            "When an unresolved fault was first reported, or last regressed.",
            labels=_FAULT_LABELS,
        )
        c = schema.faults.c
        # Each program on each device gets its newest fault in before any gets its second.
        turn = sa.func.row_number().over(
            partition_by=(c.exe, c.raised_by), order_by=c.raised.desc()
        )
        query = (
            sa.select(c.raised, c.id, c.state, c.exe, c.function, c.tile_name, c.access)
            .where(faults.UNRESOLVED)
            .order_by(turn, c.raised.desc())
            .limit(_FAULTS_SHOWN)
        )
        for raised, *values in connection().execute(query):
            family.add_metric([str(value) for value in values], raised / clock.SECOND)
        return family

    def _exposures(self) -> Metric:
        family = GaugeMetricFamily(
            "utiles_device_unprotected_program",
            "1 for each reason why a program is not protected.",
            labels=(*_DEVICE_LABELS, *policies.Exposure._fields),
        )
        query = sa.select(devices.c.unprotected, *_NAMING)
        query = query.where(fleet.ACTIVE, devices.c.unprotected != "")
        for stored, *device in connection().execute(query):
            for exposure in policies.exposures(stored):
                family.add_metric([*device, *exposure], 1)
        return family

    def _devices(self) -> Iterator[Metric]:
        c, tests = devices.c, fleet.conditions()
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        thrashing = sa.case((tests["thrashing"], c.thrashing), else_=0)
        last_loss = sa.func.coalesce(c.last_loss, 0) // clock.SECOND
        measures = (
            (gauge, "silent", "1 if it has missed three reports.", tests["silent"]),
            (gauge, "not_enforcing", "1 if it does not enforce.", tests["not_enforcing"]),
            (gauge, "thrashing_processes", "Processes that thrash the domain cache.", thrashing),
            (gauge, "drifting_policies", "Programs whose policy is not the usual one.", c.drift),
            (
                gauge,
                "last_loss_timestamp_seconds",
                "When it last told of a loss or gap.",
                last_loss,
            ),
            (counter, "violations", "Violations that it has reported.", c.violations),
            (counter, "lost_events", "Violations that it has counted as lost.", c.lost),
        )
        query = sa.select(*_NAMING, *(measure[-1] for measure in measures))
        rows = connection().execute(query.where(fleet.ACTIVE)).all()
        for column, (kind, name, text, _) in enumerate(measures, len(_NAMING)):
            family = kind(f"utiles_device_{name}", text, labels=_DEVICE_LABELS)
            for row in rows:
                family.add_metric(row[: len(_NAMING)], float(row[column]))
            yield family


@blueprint.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(_Fleet()), content_type=_TEXT_FORMAT)
