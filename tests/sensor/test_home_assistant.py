"""What the sensor publishes. tests/device/test_simulate.py sends it through a real broker."""

import jinja2
import numpy as np

from host_twin.binding.sensor_port import BrokerState
from tests.sensor.bench import RATE, STATION, Bench, hiss, siren, street

MQTT = {"mqtt": "mqtt://broker.test"}


def entities(broker):
    """Each entity's state, worked out from the discovery message as Home Assistant does it."""
    states = {}
    for name, entity in broker.on("config")[-1]["components"].items():
        if template := entity.get("value_template"):
            latest = broker.on(entity["state_topic"].partition("/")[2])[-1]
            states[name] = jinja2.Template(template, undefined=jinja2.StrictUndefined).render(
                value_json=latest
            )
    return states


def test_discovery_describes_a_device_whose_topics_are_the_ones_in_use():
    broker = Bench(MQTT).play(street()).finish().broker
    topic, _, retained = broker.messages[0]
    config = broker.on("config")[0]
    assert (topic, retained) == ("homeassistant/device/siren_twin_bench/config", True)
    assert config["device"]["identifiers"]
    assert config["origin"]["name"]
    assert config["availability_topic"] == broker.connections["mqtt_will_topic"]
    assert (config["availability_topic"], "online", True) in broker.messages
    components = config["components"].values()
    assert len({entity["unique_id"] for entity in components}) == len(components) == 5
    assert {entity["state_topic"] for entity in components} <= {topic for topic, _, _ in broker.messages}
    types = [message["event_type"] for message in broker.on("announcement")]
    assert types == ["detected", "repeat"]
    assert set(types) <= set(config["components"]["event"]["event_types"])
    assert not any(
        retain for topic, _, retain in broker.messages if topic.endswith(("announcement", "events"))
    )


def test_the_entities_follow_a_siren_and_are_unknown_when_the_sensor_is_deaf():
    bench = Bench(MQTT).play(siren()[: 19 * RATE])
    states = entities(bench.broker)
    assert -70 < float(states.pop("floor_db")) < -20
    assert states == {"siren": "ON", "today": "1", "microphone": "ok"}
    assert entities(bench.play(siren()[19 * RATE :]).play(hiss(8)).broker)["siren"] == "OFF"
    states = entities(bench.play(np.zeros(3 * RATE, np.int16)).broker)
    assert states == {"siren": "None", "today": "1", "floor_db": "None", "microphone": "dead"}


def test_a_new_session_gets_discovery_and_then_the_state_again():
    bench = Bench(MQTT).play(hiss(2))
    bench.broker.session += 1
    before = len(bench.broker.messages)
    bench.poll()
    leaves = [topic.rpartition("/")[2] for topic, _, _ in bench.broker.messages[before:]]
    assert leaves == ["config", "availability", "state"]


def test_sirens_from_a_long_outage_are_delivered_but_set_off_no_automation():
    bench = Bench(STATION | MQTT)
    bench.broker.state = BrokerState.UNREACHABLE
    bench.play(street())
    assert len(bench.station.kept("event")) == 2
    bench.broker.state = BrokerState.UP
    bench.poll()
    bench.type("test")
    assert len(bench.finish().broker.on("events")) == 5
    assert [message["event_type"] for message in bench.broker.on("announcement")] == ["test"]


def test_a_message_that_is_never_acknowledged_goes_again():
    bench = Bench(MQTT).play(hiss(2))
    bench.broker.swallows = True
    name = bench.type("test")["id"]
    bench.poll()
    bench.broker.swallows = False
    assert [record["id"] for record in bench.finish().broker.on("events")] == [name]


def test_with_only_a_broker_no_audio_is_kept_and_the_spool_never_fills():
    bench = Bench(MQTT, spool_bytes=30_000).play(siren())
    for _ in range(600):
        bench.type("test")
        bench.poll()
    assert not any(name.startswith("c") for name in bench.flash.files)
    assert bench.status["lost"] == {"samples": 0, "records": 0, "clips": 0}


def test_a_broker_that_is_added_later_gets_no_history():
    bench = Bench().play(siren())
    bench.sensor.set(MQTT)
    bench.restart()
    assert bench.finish().broker.on("events") == []
