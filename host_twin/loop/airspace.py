"""Turns sightings of aircraft into truth at the microphone."""

import math
from dataclasses import dataclass

from host_twin.errors import SettingError
from host_twin.loop.truth import Truth

SOUND_M_PER_S = 343.0
FASTEST_M_PER_S = 300.0
EARTH_RADIUS_M = 6_371_000.0
STALE_S = 10.0  # an older position makes no positive, and a receiver that is silent for longer is dead
HOLD_S = 2.0  # for which one position stands
FORGET_S = 60.0


@dataclass(frozen=True)
class Site:
    """The microphone, and the distances that count."""

    latitude: float
    longitude: float
    elevation_m: float = 0.0
    near_km: float = 3.0
    clear_km: float = 10.0
    ignore_unplaced: bool = False  # aircraft that send no position hold up no negatives

    def __post_init__(self) -> None:
        if not (is_place(self.latitude, self.longitude) and -500 <= self.elevation_m <= 9000):
            raise SettingError("the position must be latitude, longitude and perhaps metres above the sea")
        if not 0 < self.near_km <= self.clear_km:
            raise SettingError("the near distance must be above 0, and no more than the clear distance")

    def ground_distance_m(self, latitude: float, longitude: float) -> float:
        here, there = math.radians(self.latitude), math.radians(latitude)
        east = math.sin(math.radians(longitude - self.longitude) / 2)
        haversine = math.sin((there - here) / 2) ** 2 + math.cos(here) * math.cos(there) * east**2
        return 2 * EARTH_RADIUS_M * math.asin(min(1, math.sqrt(haversine)))


def is_place(latitude: float, longitude: float) -> bool:
    return abs(latitude) <= 90 and abs(longitude) <= 180


@dataclass(frozen=True)
class Sighting:
    """What one message says of one aircraft. The ages count back from the time of the message."""

    address: str
    position: tuple[float, float] | None = None
    altitude_m: float | None = None
    on_ground: bool | None = None
    age_s: float = 0.0
    position_age_s: float = 0.0


@dataclass
class _Aircraft:
    seen: float = -math.inf
    placed: float = -math.inf
    ground_distance_m: float | None = None
    height_m: float | None = None
    on_ground: bool = False
    heard_near: float = -math.inf  # when the sound from its latest position arrives, if that was near


class Airspace:
    """Give it each message's sightings with `see`, in order of time."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._travel_s = 1000 * site.clear_km / SOUND_M_PER_S
        self._aircraft: dict[str, _Aircraft] = {}
        self._surveyed = -math.inf
        self.truth = Truth(STALE_S, lead_s=self._travel_s)

    def see(self, time: float, *sightings: Sighting) -> None:
        """Even without sightings, this says that the receiver works."""
        for sighting in sightings:
            self._update(self._aircraft.setdefault(sighting.address, _Aircraft()), sighting, time)
        if (gap_s := abs(time - self._surveyed)) >= 1:
            self._survey(time, min(gap_s, STALE_S + 1))

    def _update(self, aircraft: _Aircraft, sighting: Sighting, time: float) -> None:
        aircraft.seen = time - sighting.age_s
        if sighting.on_ground is not None:
            aircraft.on_ground = sighting.on_ground
        if sighting.altitude_m is not None:
            aircraft.height_m = sighting.altitude_m - self._site.elevation_m
        if sighting.position:
            aircraft.placed = time - sighting.position_age_s
            aircraft.ground_distance_m = self._site.ground_distance_m(*sighting.position)
            if sighting.position_age_s <= STALE_S:
                self._mark_if_near(aircraft, aircraft.ground_distance_m)

    def _mark_if_near(self, aircraft: _Aircraft, ground_distance_m: float) -> None:
        before, aircraft.heard_near = aircraft.heard_near, -math.inf
        if aircraft.on_ground or aircraft.height_m is None:
            return
        distance_m = math.hypot(ground_distance_m, aircraft.height_m)
        if distance_m <= 1000 * self._site.near_km:
            heard = aircraft.heard_near = aircraft.placed + distance_m / SOUND_M_PER_S
            self.truth.near.add(
                min(before, heard) if heard - before <= 2 * STALE_S else heard, heard + HOLD_S
            )

    def _survey(self, time: float, gap_s: float) -> None:
        """Account for the `gap_s` since the last survey."""
        self._surveyed = time
        self._aircraft = {key: it for key, it in self._aircraft.items() if abs(time - it.seen) <= FORGET_S}
        if any(self._may_be_heard(aircraft, time + gap_s) for aircraft in self._aircraft.values()):
            self.truth.around.add(time - gap_s, time + self._travel_s)
        self.truth.note_alive(time)

    def _may_be_heard(self, aircraft: _Aircraft, time: float) -> bool:
        """Since its last position, it may have flown straight towards the microphone."""
        site = self._site
        if aircraft.on_ground:
            return (
                aircraft.ground_distance_m is not None and aircraft.ground_distance_m <= 1000 * site.near_km
            )
        if site.ignore_unplaced and aircraft.seen - aircraft.placed > FORGET_S:
            return False
        nearest_m = max(0, (aircraft.ground_distance_m or 0) - FASTEST_M_PER_S * (time - aircraft.placed))
        return math.hypot(nearest_m, aircraft.height_m or 0) <= 1000 * site.clear_km
