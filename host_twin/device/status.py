"""A sensor's status in words, with what to do about each fault."""

import math
import time
from collections.abc import Iterator

from host_twin.binding import RATE_HZ
from host_twin.device.link import Link, Message

NO_LEVEL_S = 1.0
LEVEL_FIELDS = ("position_s", "level_db", "floor_db", "score", "siren", "microphone")

# By status field and value: the step that failed, and the remedy.
FAULTS = {
    "microphone": {
        "dead": ("microphone", "it gives only silence; check 3V3, GND, SCK, WS and SD"),
        "stuck": ("microphone", "it gives one constant value; check SCK and WS, and that L/R is tied"),
        "wrapped": ("microphone", "its bits are out of line; shorten the wires, then restart"),
        "doubled": ("microphone", "it repeats its samples; it must support 32-bit slots at 16 kHz"),
        "stalled": ("microphone", "no audio arrives; restart the board"),
    },
    "network": {
        "off": ("network", "no Wi-Fi network is set; give --wifi"),
        "joining": ("network", "it has no address yet; check the signal and the router's DHCP"),
        "not_found": ("network", "no such network is in range; names are case-sensitive, and need 2.4 GHz"),
        "wrong_password": ("password", "the Wi-Fi network refused it; it must use WPA2, WPA3 or no password"),
    },
    "station": {
        "trying": ("address", "the station has not answered yet"),
        "unreachable": (
            "address",
            "the station does not answer; it must listen on the sensor's network, not on localhost",
        ),
        "certificate": ("address", "the station's certificate is not from a public authority for that name"),
        "not_a_station": ("address", "something answers there, but not a station of this version"),
        "busy": ("address", "the station answers with an error; see its log"),
        "wrong_token": ("token", "the station refused it; `station add-sensor` makes one"),
    },
    "broker": {
        "joining": ("address", "the MQTT broker has not answered yet"),
        "unreachable": ("address", "the MQTT broker does not answer; check its host, port and certificate"),
        "wrong_password": ("password", "the MQTT broker refused the user or the password"),
    },
    "storage": {
        "failing": ("storage", "writes to flash fail; erase the board and flash it again"),
        "newer": ("storage", "a later firmware wrote it; flash that one, or erase the board"),
    },
}
# Not faults in a sensor that is only being looked at.
QUIET = {"off", "joining", "trying"}


def _state(status: Message, field: str) -> str:
    value = status[field]
    fault = None if value in QUIET else FAULTS[field].get(value)
    return str(value).replace("_", " ") + (f": {fault[1]}" if fault else "")


def has_fault(status: Message) -> bool:
    return not status["self_test"] or any(
        status[field] in faults.keys() - QUIET for field, faults in FAULTS.items()
    )


def levels(message: Message) -> str:
    """From a status or a `level` message."""
    if message["microphone"] not in ("ok", "clipping"):
        return f"microphone {_state(message, 'microphone')}"
    flags = "  SIREN" * message["siren"] + "  clipping" * (message["microphone"] == "clipping")
    return (
        f"level {message['level_db']:6.1f} dBFS  floor {message['floor_db']:6.1f} dBFS  "
        f"score {message['score']:.2f}{flags}"
    )


def describe(status: Message) -> dict[str, str]:
    """Rows for a person, by heading."""
    waiting, lost = status["waiting"], status["lost"]
    cycles = f" in {status['self_test_cycles']:,} cycles" * bool(status["self_test_cycles"])
    memory = f", {status['free_memory_bytes'] // 1024} KB free" * bool(status["free_memory_bytes"])
    backlog = ["records"] * waiting["records"] + ["MQTT messages"] * waiting["mqtt"]
    backlog += [f"clips: {waiting['clips']}"] * bool(waiting["clips"])
    return {
        "sensor": f"{status['name']} ({status['board']} {status['device']}, firmware {status['firmware']})",
        "running": f"{status['uptime_s']:,} s since {status['reset_reason']}{memory}",
        "self-test": ("passed" if status["self_test"] else "FAILED: is contraction on?") + cycles,
        "microphone": f"{status['microphone']}, {status['slot']} slot",
        "now": levels(status),
        "today": f"{status['today']}" + " (the clock is not set)" * (status["time_ms"] is None),
        "model": f"{status['model'] or 'none'} ({status['label']}, {status['model_source']})",
        "network": _state(status, "network") + f", {status['rssi_dbm']:g} dBm" * bool(status["rssi_dbm"]),
        "station": _state(status, "station"),
        "broker": _state(status, "broker"),
        "storage": f"{status['spool_bytes'] // 1024:,} of {status['spool_capacity_bytes'] // 1024:,} KB, "
        + _state(status, "storage"),
        "waiting": ", ".join(backlog) or "nothing",
        "lost": f"audio: {lost['samples'] / RATE_HZ:g} s, records: {lost['records']}, clips: {lost['clips']}",
    }


def watch(link: Link, seconds: float | None = None) -> Iterator[Message]:
    """Each `event` and `level` message, for that long or for ever. It carries on after a restart."""
    end = time.monotonic() + (seconds or math.inf)
    heard: list[Message] = []
    with link.mode("monitor on", "monitor off"):
        while time.monotonic() < end:
            line = link.read(NO_LEVEL_S)
            if line is None:  # a deaf sensor sends no levels, and nor does one that has restarted
                link.ask("monitor on", heard.append)
                status = link.ask("status", heard.append)["status"]
                heard.append({"type": "level"} | {name: status[name] for name in LEVEL_FIELDS})
            elif isinstance(line, dict):
                heard.append(line)
            yield from (message for message in heard if message.get("type") in ("event", "level"))
            heard.clear()
