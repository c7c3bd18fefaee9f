"""Carries the sensor's MQTT messages with paho, which is imported only once a broker is set."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from host_twin.binding.sensor_port import BrokerState

if TYPE_CHECKING:
    from paho.mqtt.client import Client

REFUSALS = ("Bad user name or password", "Not authorized")


class MqttLink:
    def __init__(self, wake: Callable[[], None]) -> None:
        self.state = BrokerState.JOINING
        self.session = 0
        self.acked = 0
        self._wake = wake
        self._client: Client | None = None
        self._connections: Mapping[str, str] = {}

    def connect(self, connections: Mapping[str, str]) -> None:
        self.close()
        self.state, self.acked, self._connections = BrokerState.JOINING, 0, connections
        if not connections["mqtt_url"]:
            return
        client = self._new_client()
        try:
            url = urlsplit(connections["mqtt_url"])
            if secure := url.scheme == "mqtts":
                client.tls_set()
            client.connect_async(url.hostname or "", url.port or (8883 if secure else 1883), keepalive=30)
        except ValueError:
            self.state = BrokerState.UNREACHABLE
            return
        client.loop_start()
        self._client = client

    def _new_client(self) -> "Client":
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        connections = self._connections
        client = Client(CallbackAPIVersion.VERSION2, connections["mqtt_client_id"])
        if connections["mqtt_user"]:
            client.username_pw_set(connections["mqtt_user"], connections["mqtt_password"])
        client.will_set(connections["mqtt_will_topic"], "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 2)
        client.connect_timeout = 3
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_connect_fail = client.on_disconnect = self._on_failure
        client.on_publish = self._on_publish
        return client

    def publish(self, topic: str, payload: bytes, retain: bool) -> int:
        return self._client.publish(topic, payload, qos=1, retain=retain).mid if self._client else 0

    def close(self) -> None:
        client, self._client = self._client, None
        if client is None:
            return
        with suppress(RuntimeError):  # not connected, so the broker has sent the will itself
            client.publish(self._connections["mqtt_will_topic"], "offline", 1, True).wait_for_publish(2)
        client.disconnect()
        client.loop_stop()

    def _on_connect(self, client: "Client", _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        import socket

        if reason.is_failure:
            self.state = BrokerState.WRONG_PASSWORD if reason in REFUSALS else BrokerState.UNREACHABLE
        else:
            if isinstance(connection := client.socket(), socket.socket):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.subscribe(self._connections["mqtt_birth_topic"])
            self.session += 1
            self.state = BrokerState.UP
        self._wake()

    def _on_failure(self, *_: Any) -> None:
        if self.state != BrokerState.WRONG_PASSWORD:
            self.state = BrokerState.UNREACHABLE

    def _on_message(self, _client: "Client", _data: Any, message: Any) -> None:
        if message.payload == b"online" and not message.retain:
            self.session += 1
            self._wake()

    def _on_publish(self, _client: "Client", _data: Any, message_id: int, *_: Any) -> None:
        self.acked = message_id
        self._wake()
