"""Sirens. Each is a pitch curve played on a loudspeaker horn, on air horns or on a rotor."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from host_twin.synthesis.audio import (
    Audio,
    Maker,
    harmonics,
    high_pass,
    low_pass,
    oscillator,
    radiate,
    resonance,
    ripple,
    unit,
)
from host_twin.synthesis.controls import (
    CONTROL_RATE,
    Curve,
    bursts,
    cycle,
    from_db,
    log_uniform,
    near,
    pattern,
    pick,
    settle,
    smooth,
    wander,
)

Range = tuple[float, float]
Pitch = Callable[[Curve, Generator], Curve]

WAIL_S = (1.9, 7.0)
YELP_S = (0.22, 0.45)
HYPER_YELP_S = (0.066, 0.18)
PHASER_S = (0.062, 0.09)


def horn_response(rng: Generator, cutoff_hz: Range = (300, 1300)) -> Curve:
    """A horn passes little below its cutoff and rings above it, so 2f or 3f is often louder than f."""
    band = high_pass(log_uniform(rng, *cutoff_hz), rng.uniform(1, 3.5))
    band *= low_pass(log_uniform(rng, 1600, 6000), rng.uniform(1, 3))
    mouth = 1 + rng.uniform(0, 3) * resonance(log_uniform(rng, 900, 3000), rng.uniform(200, 900))
    return band * mouth * ripple(rng, rng.uniform(3, 11), count=14)


def _driver(rng: Generator) -> Curve:
    """Most amplifiers switch a square wave, to which the driver adds even harmonics."""
    style = rng.random()
    if style < 0.45:
        return harmonics(rng, rng.uniform(0.8, 1.6), even=log_uniform(rng, 0.03, 0.6))
    if style < 0.88:
        return harmonics(rng, rng.uniform(0.6, 1.8), scatter_db=4)
    return harmonics(rng, rng.uniform(2.2, 4))


def loudspeaker(pitch_hz: Curve, t: Curve, rng: Generator, gain: Curve | None = None) -> Audio:
    drift = 1 + rng.uniform(0, 0.002) * wander(t, rng, 3)
    # The low notes of a two-tone are mostly heard through their third harmonic.
    horn = horn_response(rng, (450, 1600) if pitch_hz.max() < 800 else (300, 1200))
    return radiate(oscillator(pitch_hz * drift, _driver(rng), rng, gain), horn)


def air_horns(pitch_hz: Curve, t: Curve, rng: Generator, gain: Curve) -> Audio:
    """Reed horns in pairs, tuned a few hertz apart so that they beat."""
    pitch_hz = pitch_hz * (1 + rng.uniform(0.0005, 0.003) * wander(t, rng, 9))
    tremolo = 1 + rng.uniform(0, 0.3) * np.sin(2 * np.pi * cycle(t, rng, rng.uniform(0.08, 0.25)))
    slope = rng.uniform(0.2, 1.1)
    wave = oscillator(pitch_hz, harmonics(rng, slope, scatter_db=3), rng, gain * tremolo)
    if rng.random() < 0.7:
        detuned = pitch_hz * (1 + log_uniform(rng, 0.003, 0.022))
        wave += oscillator(detuned, harmonics(rng, slope, scatter_db=3), rng, gain * rng.uniform(0.4, 1))
    return radiate(wave, horn_response(rng, (350, 1400)))


def _bend(x: Curve, amount: float) -> Curve:
    """From 0 to 1 as a capacitor charges; straight for a small amount."""
    curve: Curve = np.expm1(-amount * x) / np.expm1(-amount)
    return curve


def sweep_shape(position: Curve, rng: Generator) -> Curve:
    """One cycle's rise from 0 to 1 and its fall, as one of the usual circuits would draw them."""
    rise = rng.uniform(0.3, 0.6) if rng.random() < 0.75 else rng.uniform(0.15, 0.85)
    dwell = rng.uniform(0, 0.25) if rng.random() < 0.25 else 0.0
    position = position / (1 - dwell)
    up = np.minimum(position / rise, 1)
    down = np.clip((position - rise - dwell / (1 - dwell)) / (1 - rise), 0, 1)
    style = rng.random()
    if style < 0.55:
        return _bend(up, rng.uniform(0.8, 4)) - _bend(down, rng.uniform(0.3, 3))
    if style < 0.7:
        return _bend(up, rng.uniform(1, 3)) - _bend(down, -rng.uniform(0.3, 2.5))
    if style < 0.87:
        return np.asarray(up - down)
    return np.asarray((np.cos(np.pi * down) - np.cos(np.pi * up)) / 2, np.float64)


def _sweep_limits(rng: Generator) -> Range:
    if rng.random() < 0.6:
        return rng.uniform(560, 800), rng.uniform(1300, 1700)
    low = rng.uniform(400, 900)
    return low, rng.uniform(max(1000, 1.55 * low), 2000)


def sweep(t: Curve, rng: Generator, period_s: Range, limits_hz: Range | None = None) -> Curve:
    low, high = limits_hz or _sweep_limits(rng)
    position = cycle(t, rng, rng.triangular(period_s[0], 0.4 * period_s[0] + 0.6 * period_s[1], period_s[1]))
    return smooth(low + (high - low) * sweep_shape(position, rng), 0.004)


def _switching(t: Curve, rng: Generator) -> Curve:
    """A driver who changes tone at a junction: wail, yelp, phaser."""
    limits = _sweep_limits(rng)
    modes = np.stack([sweep(t, rng, period, limits) for period in (WAIL_S, YELP_S, PHASER_S)])
    turn, _ = bursts(t, rng, (1.2, 6), (0, 0))
    order = np.resize(np.roll(pick(rng, [[0, 1], [0, 1, 2], [0, 1, 2, 1]]), rng.integers(4)), turn[-1] + 1)
    return smooth(modes[order[turn], np.arange(len(t))], 0.004)


def _japanese(t: Curve, rng: Generator, periods_s: Sequence[float], peak_hz: float) -> Curve:
    """An electronic copy of a motor siren: a quick rise, a long stay at the top and a fall."""
    position = cycle(t, rng, near(rng, pick(rng, periods_s), 0.1))
    powered = rng.uniform(0.5, 0.72)
    up = _bend(np.minimum(position / powered, 1), rng.uniform(3, 7))
    down = _bend(np.maximum(position - powered, 0) / (1 - powered), rng.uniform(0.3, 1.8))
    floor = rng.uniform(0.35, 0.6)
    return near(rng, peak_hz, 0.05) * (floor + (1 - floor) * (up - down))


def _electronic(pitch: Pitch) -> Maker:
    return lambda t, rng: loudspeaker(pitch(t, rng), t, rng)


def _rumbler(t: Curve, rng: Generator) -> Audio:
    """A woofer that follows the main siren two octaves or so below it."""
    main = sweep(t, rng, pick(rng, [WAIL_S, YELP_S]))
    low = main / 4 if rng.random() < 0.5 else np.interp(main, [main.min(), main.max()], [182, 400])
    woofer = radiate(oscillator(low, harmonics(rng, 1.5, even=0.3), rng), low_pass(rng.uniform(400, 900)))
    return loudspeaker(main, t, rng) + woofer * np.float32(rng.uniform(0.4, 1.5))


def _rotor_speed(t: Curve, rng: Generator, on_s: Range, off_s: Range, lag_s: Range, regular: bool) -> Curve:
    """A motor that is switched on and off, as a share of its top speed. `lag_s` is (wind-up, coast)."""
    lead = rng.integers(int(CONTROL_RATE * (on_s[1] + off_s[1])))
    spells: list[Curve] = []
    speed, remaining = rng.uniform(0.25, 0.6), lead + len(t)
    on, off = rng.uniform(*on_s), rng.uniform(*off_s)
    while remaining > 0:
        for target, seconds, lag in ((1.0, on, lag_s[0]), (0.18, off, lag_s[1])):
            spells.append(settle(np.arange(0, seconds, 1 / CONTROL_RATE), speed, target, lag))
            speed, remaining = spells[-1][-1], remaining - len(spells[-1])
        if not regular:
            on, off = rng.uniform(*on_s), rng.uniform(*off_s)
    return np.concatenate(spells)[lead : lead + len(t)]


def _rotor(speed: Curve, peak_hz: float, t: Curve, rng: Generator, chord_chance: float) -> Audio:
    """Air chopped by ports. A second row of ports on the same shaft adds a third or a fourth below."""
    pitch = peak_hz * speed * (1 + rng.uniform(0.0003, 0.002) * wander(t, rng, 6))
    gain = speed ** rng.uniform(0.5, 1.5) * from_db(rng.uniform(0, 1.2) * wander(t, rng, 7))
    slope, even = rng.uniform(0.8, 2.2), log_uniform(rng, 0.2, 1.2)
    wave = oscillator(pitch, harmonics(rng, slope, even, 3), rng, gain)
    if rng.random() < chord_chance:
        ratio = pick(rng, [10 / 12, 10 / 12, 9 / 12, 8 / 10, 8 / 12])
        wave += oscillator(pitch * ratio, harmonics(rng, slope, even, 3), rng, gain * rng.uniform(0.5, 1.1))
    return radiate(wave, horn_response(rng, (150, 600)))


def _mechanical(t: Curve, rng: Generator) -> Audio:
    """Wound up with a foot switch, in long runs or in short pumps, and left to coast."""
    lag_s = (log_uniform(rng, 0.6, 2.8), log_uniform(rng, 3, 14))
    on_s, off_s = pick(rng, [((1, 5), (1.5, 8)), ((0.5, 2), (2, 8)), ((0.3, 1.2), (0.6, 3))])
    speed = _rotor_speed(t, rng, on_s, off_s, lag_s, regular=False)
    return _rotor(speed, rng.uniform(900, 1700), t, rng, chord_chance=0.12)


def _fire_engine(t: Curve, rng: Generator) -> Audio:
    """A siren under blasts of a low, rasping air horn."""
    _, blast = bursts(t, rng, pick(rng, [(0.15, 0.6), (0.5, 2)]), (0.3, 3.5))
    gain = smooth(np.roll(blast < 1, rng.integers(len(t))) * 1.0, 0.03)
    horn = air_horns(np.full_like(t, log_uniform(rng, 130, 300)), t, rng, gain)
    siren = MAKERS[pick(rng, ["mechanical", "mechanical", "wail"])](t, rng)
    return siren + horn * np.float32(rng.uniform(0.7, 2) * np.sqrt(gain.mean()))


def _civil_defence(t: Curve, rng: Generator) -> Audio:
    lag_s = (rng.uniform(1, 3), rng.uniform(3, 9))
    speed = _rotor_speed(t, rng, (2, 8), (2, 6), lag_s, regular=True)
    return _rotor(speed, log_uniform(rng, 400, 1050), t, rng, chord_chance=0.5)


def _play_notes(pitch_hz: Curve, t: Curve, rng: Generator, air_chance: float) -> Audio:
    """Play a stepped pitch curve, in which 0 is a pause."""
    sounding = pitch_hz > 0
    held = pitch_hz[np.maximum.accumulate(np.where(sounding, np.arange(len(t)), 0))]
    gain = np.where(held > held.mean(), from_db(rng.uniform(-4, 4)), 1.0) * sounding
    if rng.random() >= air_chance:
        glide_s = log_uniform(rng, 0.002, 0.05)
        return loudspeaker(smooth(held, glide_s), t, rng, smooth(gain, 0.01))
    # The valve turns from one horn to the next, and each starts a little flat as its pressure builds.
    changes = np.where(np.diff(pitch_hz, prepend=pitch_hz[0]) != 0, t, -1.0)
    starting = np.exp(-(t - np.maximum.accumulate(changes)) / rng.uniform(0.015, 0.06))
    gain = smooth(gain * (1 - rng.uniform(0.3, 1) * starting), 0.012)
    return air_horns(held * (1 - log_uniform(rng, 0.002, 0.025) * starting), t, rng, gain)


def _two_tone(t: Curve, rng: Generator, pairs_hz: Sequence[Range], note_s: Range, air_chance: float) -> Audio:
    low, high = pick(rng, pairs_hz)
    tuning, seconds, share = near(rng, 1, 0.04), log_uniform(rng, *note_s), near(rng, 1, 0.06)
    notes = [low * tuning, near(rng, high * tuning, 0.012)]
    return _play_notes(pattern(t, rng, notes, [seconds * share, seconds * (2 - share)]), t, rng, air_chance)


def _national(pairs_hz: Sequence[Range], note_s: Range, air_chance: float) -> Maker:
    return partial(_two_tone, pairs_hz=pairs_hz, note_s=note_s, air_chance=air_chance)


def _any_two_tone(t: Curve, rng: Generator) -> Audio:
    low = log_uniform(rng, 340, 1150)
    return _two_tone(t, rng, [(low, low * log_uniform(rng, 1.11, 1.7))], (0.25, 1.2), air_chance=0.25)


def _french_ambulance(t: Curve, rng: Generator) -> Audio:
    """Three notes and a pause, drawn again until the sound neither begins nor ends in the pause."""
    while True:
        note_s = rng.uniform(0.18, 0.48)
        notes = np.array([420, 516, 420, 0]) * near(rng, 1, 0.04)
        pitch = pattern(t, rng, notes, [note_s, note_s, note_s, near(rng, 2, 0.12) - 3 * note_s])
        if pitch[-20:].all():
            return _play_notes(pitch, t, rng, air_chance=0.1)


def _italian_ambulance(t: Curve, rng: Generator) -> Audio:
    low, high = near(rng, 392, 0.05), near(rng, 660, 0.05)
    durations = np.array([1, 1 / 6, 1 / 6, 1 / 6]) * near(rng, 1, 0.15)
    return _play_notes(pattern(t, rng, [low, high, low, high], durations), t, rng, air_chance=0.05)


def _two_vehicles(t: Curve, rng: Generator) -> Audio:
    """A convoy, or a fire engine that runs its mechanical and its electronic siren together."""
    common = ["wail", "wail", "yelp", "mechanical", "two_tone"]
    first, second = (unit(MAKERS[pick(rng, common)](t, rng)) for _ in range(2))
    return first + second * np.float32(rng.uniform(0.3, 1))


MAKERS: dict[str, Maker] = {
    "wail": _electronic(partial(sweep, period_s=WAIL_S)),
    "yelp": _electronic(partial(sweep, period_s=YELP_S)),
    "hyper_yelp": _electronic(partial(sweep, period_s=HYPER_YELP_S)),
    "phaser": _electronic(partial(sweep, period_s=PHASER_S)),
    "switching": _electronic(_switching),
    "rumbler": _rumbler,
    "mechanical": _mechanical,
    "fire_engine": _fire_engine,
    "civil_defence": _civil_defence,
    "two_vehicles": _two_vehicles,
    "two_tone": _any_two_tone,
    "german": _national([(410, 547), (362, 483), (435, 580), (455, 607)], (0.6, 0.9), 0.5),
    "french_police": _national([(435, 580)], (0.46, 0.64), 0.15),
    "french_gendarmerie": _national([(435, 732)], (0.46, 0.64), 0.15),
    "french_samu": _national([(435, 651)], (0.46, 0.64), 0.15),
    "french_fire": _national([(435, 488)], (0.9, 1.25), 0.5),
    "french_ambulance": _french_ambulance,
    "italian_ambulance": _italian_ambulance,
    "italian_police": _national([(466, 622)], (0.6, 1.5), 0.1),
    "dutch": _national([(375, 500)], (0.25, 0.9), 0.35),
    "uk_two_tone": _national([(466, 622)], (0.35, 0.75), 0.6),
    "japanese_ambulance": _national([(770, 960), (770, 960), (680, 850)], (0.58, 0.7), 0),
    "japanese_police": _electronic(partial(_japanese, periods_s=[4, 8], peak_hz=870)),
    "japanese_fire": _electronic(partial(_japanese, periods_s=[6], peak_hz=830)),
}
