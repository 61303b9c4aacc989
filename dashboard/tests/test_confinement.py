# SPDX-License-Identifier: MIT
"""The violations of gates and sandboxes."""

from harness.reports import Json, violation

from .support import Dashboard, words


def inside(**changes: object) -> Json:
    usual = {"tile_name": "zlib", "tile_kind": "sandbox", "cause": "confined", "action": "end-call"}
    return violation() | usual | changes


def syscall(number: object, **changes: object) -> Json:
    return inside(access="exec", cause="syscall", syscall=number, **changes)


def test_each_way_out_is_a_fault_of_its_own(dashboard: Dashboard) -> None:
    events = [violation(tile_name="zlib"), inside(cause="no-right"), inside()]
    events += [syscall(0), syscall(11)]
    dashboard.device().send(*events, *events)
    faults = dashboard.faults()
    assert {(f["tile_kind"], f["breach"], f["syscall"], f["count"]) for f in faults} == {
        ("", "", None, 2),
        ("sandbox", "", None, 2),
        ("sandbox", "confined", None, 2),
        ("sandbox", "syscall", 0, 2),
        ("sandbox", "syscall", 11, 2),
    }
    assert len(dashboard.faults(q="sandbox")) == 4
    assert [(e["tile_kind"], e["cause"], e["syscall"]) for e in dashboard.events("violation")] == [
        (event.get("tile_kind", ""), event["cause"], event.get("syscall")) for event in events * 2
    ]


def test_the_pages_say_it_in_words(plain: Dashboard) -> None:
    sentences = {
        "read tls-key": violation(),
        "read the gate tls-key": violation(tile_kind="gate"),
        "tried to write outside the sandbox <b>": inside(access="write", tile_name="<b>"),
        "tried to jump outside an unnamed sandbox": inside(access="exec", tile_name=""),
        "tried the forbidden system call fork in the gate zlib": syscall(2, tile_kind="gate"),
        "tried the forbidden system call 999 in the gate zlib": syscall(999, tile_kind="gate"),
    }
    device, browser = plain.device(), plain.browser("viewer")
    device.send(*sentences.values())
    for path in ("/faults", f"/devices/{device.uid}"):
        page = words(browser.get(path))
        assert [text for text in sentences if f"httpd+0x1000 {text} " not in page] == []
    for text in sentences:
        assert plain.faults(q=text), text

    (fault,) = plain.faults(access="write")
    page = words(browser.get(f"/faults/{fault['id']}"))
    assert "outside the sandbox Call ended with an error" in page


def test_a_sandboxs_code_is_in_no_file(plain: Dashboard) -> None:
    plain.device().send(inside(pc=None, lr=None))
    page = words(plain.browser("viewer").get("/faults/1"))
    assert "(unknown code) tried to read outside the sandbox zlib" in page
    assert "no debug file can name it" in page
    assert "symbols upload" not in page


def test_a_bad_number_is_a_counted_loss(plain: Dashboard) -> None:
    device = plain.device()
    answer = device.post(device.report(syscall("11"), syscall(11)))
    assert "events[0].syscall: expected an integer" in answer.text
    (loss,) = plain.events("loss")
    assert "syscall" in loss["detail"]
    assert [event["syscall"] for event in plain.events("violation")] == [11]


def test_each_destination_is_a_fault_of_its_own(plain: Dashboard) -> None:
    sentences = {
        "tried to reach 192.0.2.1:443": ("connect", "192.0.2.1:443"),
        "tried to reach 192.0.2.2:443": ("connect", "192.0.2.2:443"),
        "tried to reach unix:@<b>": ("connect", "unix:@<b>"),
        "tried an ioctl on /dev/i2c-1:0x703": ("ioctl", "/dev/i2c-1:0x703"),
    }
    events = [
        violation() | {"access": access, "tile_name": name, "cause": "rule", "action": "eacces"}
        for access, name in sentences.values()
    ]
    plain.device().send(*events, *events)
    assert [fault["count"] for fault in plain.faults()] == [2] * len(sentences)
    browser = plain.browser("viewer")
    page = words(browser.get("/faults"))
    for text in sentences:
        assert f"httpd+0x1000 {text} " in page
        assert len(plain.faults(q=text)) == 1

    (fault,) = plain.faults(access="ioctl")
    assert "not in its rules Refused with EACCES" in words(browser.get(f"/faults/{fault['id']}"))


def test_stray_kernel_code_is_no_programs_fault(plain: Dashboard) -> None:
    stray = {"cause": "stray", "origin": "kernel", "action": "oops", "pc": None, "lr": None}
    stray |= {"tile_name": "i2c_read [i2c]"}
    plain.device().send(violation() | stray, violation() | stray | {"exe": None, "comm": "other"})
    (fault,) = plain.faults()
    page = words(plain.browser("viewer").get(f"/faults/{fault['id']}"))
    assert fault["count"] == 2
    assert "Kernel code tried to read protected memory in i2c_read [i2c]" in page
    assert "a bug in the kernel Stopped with a kernel oops" in page
    assert "symbols upload" not in page
