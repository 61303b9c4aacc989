# SPDX-License-Identifier: MIT
"""Plays random histories, and compares every count and state with the naive model's.

UTILES_SEEDS=N plays N of them on each database.
"""

import os
import random
from collections import Counter
from collections.abc import Callable
from typing import Any

import pytest

from harness.reports import Json, address, violation
from utiles_dashboard import clock, regrouping, schema
from utiles_dashboard.elf import Place
from utiles_dashboard.shelf import Shelf
from utiles_dashboard.symbols import SymbolStore

from .model import IMAGES, MEMCPY, Key, Model, Violation, function_at
from .support import Clock, Dashboard, Device

STEPS = 90


def key_of(fault: Json) -> Key:
    return fault["function"], fault["tile_name"].rstrip("0123456789*")


def build_id(image: str) -> str:
    return image.encode().hex()


class History:
    def __init__(self, dashboard: Dashboard, time: Clock, seed: int) -> None:
        self.dashboard, self.time, self.random = dashboard, time, random.Random(seed)
        self.model = Model()
        self.devices: list[Device] = []
        self.groups: dict[str, str] = {}
        self.last: dict[Device, Json] = {}
        # The image on which each device has reported.
        self.ran: set[tuple[str, str]] = set()

    def any_device(self) -> Device:
        while len(self.devices) < 3:
            serial = f"{self.random.getrandbits(32):x}"
            self.devices.append(self.dashboard.device("d", self.random.choice(IMAGES), serial))
        return self.random.choice(self.devices)

    def report(self) -> None:
        device, pick, events = self.any_device(), self.random.choice, []
        age = self.time.now - device.started
        for _ in range(self.random.randint(1, 3)):
            # Some arrive late.
            at = pick([age, age, self.random.randrange(age)]) - self.random.randrange(1000)
            place = pick([0, 1, 2, MEMCPY]), pick([0, 2]), pick(["key", "key", "conn-1", "conn-2"])
            each = Violation(
                device.uid, device.image, *place, pick([1, 7]), device.started + max(at, 0)
            )
            self.model.report(each)
            pc, lr = (address(n, build_id(each.image), each.image) for n in place[:2])
            more = {"tile_name": each.tile, "count": each.count, "time_ms": max(at, 0)}
            events.append(violation(pc=pc, lr=lr) | more)
        self.last[device] = device.report(*events)
        assert device.post(self.last[device]).get_json()["stored"] == len(events)
        self.ran.add((device.uid, device.image))

    def repeat(self) -> None:
        if report := self.last.get(device := self.any_device()):
            earlier = report | {"boot": report["boot"] | {"clock": "synced"}}
            assert device.post(earlier).get_json()["stored"] == 0

    def update(self) -> None:
        self.any_device().reboot(self.random.choice(IMAGES))

    def decide(self) -> None:
        faults = self.dashboard.faults()
        chosen = self.random.sample(faults, min(len(faults), self.random.randint(1, 5)))
        state = self.random.choice(["resolved"] * 4 + ["open", "ignored"])
        next_image = state == "resolved" and self.random.random() < 0.4
        if chosen:
            ids = [fault["id"] for fault in chosen]
            self.dashboard.change("PATCH", "faults", ids=ids, state=state, next_image=next_image)
        for fault in chosen:
            self.model.decide(key_of(fault), state, next_image)

    def upload(self) -> None:
        if (image := self.random.choice(IMAGES)) in self.model.uploaded:
            return
        row = {"build_id": build_id(image), "uploaded": self.time.now, "has_code": True, "size": 0}
        with self.dashboard.db.write() as connection:
            blanks = dict.fromkeys(("name", "level", "segments"), "")
            connection.execute(schema.symbols.insert(), row | blanks)
        regrouping.regroup(self.dashboard.db, self.dashboard.services.symbols)
        self.model.upload(image)

    def revoke(self) -> None:
        self.devices.remove(device := self.any_device())
        self.dashboard.change("POST", f"devices/{device.uid}/revoke")

    def remove(self) -> None:
        self.devices.remove(device := self.any_device())
        device.remove()
        self.model.remove(device.uid)
        self.ran = {pair for pair in self.ran if pair[0] != device.uid}

    def reflash(self) -> None:
        old = self.any_device()
        new = self.dashboard.device("d", self.random.choice(IMAGES), old.details()["serial"])
        others, self.devices = [each for each in self.devices if each is not old], [new] * 3
        self.report()
        self.dashboard.change("POST", f"devices/{new.uid}/rejoin")
        self.model.join(new.uid, old.uid)
        self.ran = {(old.uid if uid == new.uid else uid, image) for uid, image in self.ran}
        new.uid, self.devices = old.uid, [*others, new]

    def label(self) -> None:
        uid, group = self.any_device().uid, self.random.choice("ab")
        self.dashboard.change("PATCH", "devices", ids=[uid], group=group)
        self.groups[uid] = group

    def check_list(self, only: Callable[[Violation], bool] = lambda _: True, **query: str) -> None:
        expected, found = self.model.totals(only), self.dashboard.faults(**query)
        names = next(iter(expected.values()), {})
        assert {key_of(f): {name: f[name] for name in names} for f in found} == expected
        assert len(found) == len(expected)

    def check_chart(self, series: Json, violations: list[Violation]) -> None:
        hours = [0] * 24
        for each in violations:
            hours[each.time // clock.HOUR - self.time.now // clock.HOUR - 1] += each.count
        assert series["violations"] == hours

    def check_fault(self, fault: Json, own: list[Violation]) -> None:
        details = self.dashboard.api(f"faults/{fault['id']}")
        self.check_chart(details["series"], own)
        assert [
            (i["image"], i["count"], i["devices"], i["of_devices"]) for i in details["images"]
        ] == [
            (
                image,
                sum(each.count for each in seen),
                len({each.device for each in seen}),
                sum(ran == image for _, ran in self.ran),
            )
            for image in IMAGES
            if (seen := [each for each in own if each.image == image])
        ]
        if fault["named"]:
            latest = [each for each in own if clock.iso(each.time) == fault["last_seen"]]
            assert fault["source"] in {f"{each.image}.c:{each.line + 1}" for each in latest}
        events = self.dashboard.events("violation", fault=fault["id"])
        assert Counter((e["device"], e["tile_name"], e["count"]) for e in events) == Counter(
            (each.device, each.tile, each.count) for each in own
        )
        listed = self.dashboard.api("devices", fault=fault["id"])["devices"]
        assert {device["id"] for device in listed} == {each.device for each in own}

    def check_everything(self) -> None:
        api, everything, faults = self.dashboard.api, self.model.violations, self.model.faults()
        for fault in self.dashboard.faults():
            self.check_fault(fault, faults[key_of(fault)])
        image, uid = self.random.choice(IMAGES), self.any_device().uid
        self.check_list(lambda each: each.image == image, image=image)
        self.check_list(lambda each: each.device == uid, device=uid)
        self.check_list(
            lambda each: self.groups.get(each.device) == "a" and each.image == image,
            group="a",
            image=image,
        )
        self.check_chart(api("fleet")["series"], everything)
        assert +Counter(api("fleet")["faults"]) == Counter(
            status.state for status in self.model.statuses.values()
        )
        for device in api("devices", status="all")["devices"]:
            own = [each for each in everything if each.device == device["id"]]
            assert device["violations"] == sum(each.count for each in own)
            self.check_chart(api(f"devices/{device['id']}")["series"], own)


def _places(_self: object, _file: object, where: Any, is_return: bool) -> list[Place]:
    return [Place(function_at(where.offset), f"{where.file}.c", where.offset + 1)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("UTILES_SEEDS", "4"))))
def test_a_random_history(
    dashboard: Dashboard, time: Clock, monkeypatch: pytest.MonkeyPatch, seed: int
) -> None:
    monkeypatch.setattr(SymbolStore, "places", _places)
    monkeypatch.setattr(Shelf, "has", lambda *_: True)
    history = History(dashboard, time, seed)
    weights = {"report": 40, "decide": 20, "update": 10, "repeat": 5, "upload": 5, "label": 5}
    weights |= {"remove": 3, "reflash": 3, "revoke": 2}
    for step in range(1, STEPS + 1):
        time.advance(history.random.randint(2 * clock.SECOND, 5 * clock.MINUTE))
        (action,) = history.random.choices(list(weights), list(weights.values()))
        print(step, action)
        getattr(history, action)()
        history.check_list()
        if step % 30 == 0:
            history.check_everything()
