"""What the routes share."""

from dataclasses import dataclass, field

from fastapi import Request

from host_twin.station import access
from host_twin.station.store import Store
from host_twin.station.web.limits import RateLimit
from host_twin.station.web.writer import Writer

SENSOR_REQUESTS_PER_S, SENSOR_BURST = 250, 2500
LOGINS_PER_MINUTE, ALL_LOGINS_PER_MINUTE = 10, 60


@dataclass
class Site:
    store: Store
    write: Writer
    public: bool  # it listens beyond loopback
    sensor_rate: RateLimit = field(default_factory=lambda: RateLimit(SENSOR_REQUESTS_PER_S, SENSOR_BURST))
    login_rate: RateLimit = field(
        default_factory=lambda: RateLimit(LOGINS_PER_MINUTE / 60, LOGINS_PER_MINUTE)
    )
    all_logins_rate: RateLimit = field(
        default_factory=lambda: RateLimit(ALL_LOGINS_PER_MINUTE / 60, ALL_LOGINS_PER_MINUTE)
    )
    uploading_clips: int = 0
    troubles: dict[str, str] = field(
        default_factory=dict
    )  # shown on every page; a full disk can store no alarm

    @property
    def needs_login(self) -> bool:
        return self.public or access.has_password(self.store.db)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
