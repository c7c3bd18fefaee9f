import numpy as np
import pytest
from scipy import signal

from host_twin.errors import SettingError
from host_twin.synthesis import (
    AIRCRAFT,
    LOOKALIKES,
    NOISES,
    RATE,
    SIRENS,
    aircraft,
    band_rms,
    lookalike,
    noise,
    siren,
)
from host_twin.synthesis.audio import FLAT, filtered, hiss, low_pass, oscillator, radiate

EVERY_KIND = [
    pytest.param(make, kind, id=kind)
    for make, kinds in [(siren, SIRENS), (lookalike, LOOKALIKES), (noise, NOISES), (aircraft, AIRCRAFT)]
    for kind in kinds
]


def rng(seed=0):
    return np.random.default_rng(seed)


def rms(x):
    return np.sqrt(np.mean(x**2))


def spectrogram(x, size, hop):
    frames = np.lib.stride_tricks.sliding_window_view(x, size)[::hop]
    return np.abs(np.fft.rfft(frames * np.hanning(size)))


def cycle_s(x, longest_s, hop):
    """The shortest lag after which the spectrum comes back."""
    frames = np.sqrt(spectrogram(x, 256, hop))
    frames -= frames.mean(axis=0)
    likeness = np.fft.irfft((np.abs(np.fft.rfft(frames, 2 * len(frames), axis=0)) ** 2).sum(axis=1))
    likeness = likeness[: int(longest_s * RATE / hop)]
    likeness /= len(frames) - np.arange(len(likeness))
    likeness[: np.argmax(likeness < 0)] = 0
    return signal.find_peaks(likeness, height=0.8 * likeness.max())[0][0] * hop / RATE


@pytest.mark.parametrize(("make", "kind"), EVERY_KIND)
def test_a_sound_has_the_asked_length_and_unit_rms(make, kind):
    for seed, seconds in enumerate([0.01, 0.3, 1.2345, 5]):
        x = make(kind, seconds, rng(seed))
        assert (x.dtype, len(x)) == (np.float32, round(seconds * RATE))
        assert rms(x) == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(("make", "kind"), EVERY_KIND)
def test_the_generator_alone_decides_the_sound(make, kind):
    generator = rng()
    first, second = make(kind, 1, generator), make(kind, 1, generator)
    assert np.array_equal(first, make(kind, 1, rng()))
    assert not np.allclose(first, second, atol=0.1)


@pytest.mark.parametrize("kind", SIRENS)
def test_a_siren_sounds_at_both_ends(kind):
    for seed in range(4):
        x = siren(kind, 5, rng(seed))
        assert min(rms(x[:800]), rms(x[-800:])) > 0.01


@pytest.mark.parametrize(
    ("kind", "shortest_s", "longest_s"),
    [
        ("wail", 1.9, 7),
        ("yelp", 0.22, 0.45),
        ("phaser", 0.06, 0.09),
        ("german", 1.2, 1.8),
        ("french_police", 0.9, 1.3),
        ("french_fire", 1.8, 2.5),
        ("japanese_ambulance", 1.15, 1.4),
    ],
)
def test_a_siren_keeps_its_cadence(kind, shortest_s, longest_s):
    for seed in range(3):
        x = siren(kind, 4 * longest_s + 1, rng(seed))
        assert shortest_s <= cycle_s(x, 1.2 * longest_s, hop=16 if longest_s < 1 else 128) <= longest_s


@pytest.mark.parametrize(
    ("kind", "low_hz", "high_hz"),
    [("french_gendarmerie", 435, 732), ("french_samu", 435, 651), ("italian_ambulance", 392, 660)],
)
def test_a_two_tone_plays_its_countrys_notes(kind, low_hz, high_hz):
    spectrum = spectrogram(siren(kind, 6, rng()), 4000, 1000).mean(axis=0)[80:195]  # 320 to 780 Hz
    peaks, found = signal.find_peaks(spectrum, height=0, distance=15)
    notes = np.sort(320 + 4 * peaks[np.argsort(found["peak_heights"])[-2:]])
    assert notes == pytest.approx([low_hz, high_hz], rel=0.06)


def test_a_harmonic_is_often_louder_than_a_two_tones_fundamental():
    loudest_hz = [
        spectrogram(siren("german", 1, rng(seed)), 1000, 1000).sum(0).argmax() * 16 for seed in range(20)
    ]
    assert 10 <= sum(hz > 700 for hz in loudest_hz) < 20


def test_a_bright_high_note_does_not_alias():
    x = radiate(oscillator(np.full(1201, 1700.0), np.ones(100), rng()))
    spectrum = spectrogram(x[1000:], RATE, RATE)[0]
    off_harmonic = np.abs((np.arange(len(spectrum)) + 850) % 1700 - 850) > 20
    assert spectrum[off_harmonic].max() < 1e-3 * spectrum.max()


def test_a_flat_filter_changes_nothing_across_its_frames():
    x = rng().standard_normal(20_001, np.float32)
    assert np.allclose(filtered(x, FLAT), x, atol=1e-4)


def test_noise_has_the_asked_spectrum():
    x = hiss(10 * RATE, rng(), low_pass(400, 2))
    hz, power = signal.welch(x, RATE, nperseg=160, detrend=False)
    assert 10 * np.log10(power[hz == 1000] / power[hz == 2000]) == pytest.approx(12, abs=1)
    assert band_rms(x) == pytest.approx(0.47, abs=0.02)


@pytest.mark.parametrize(("kind", "seconds"), [("bells", 1), ("wail", 0), ("wail", np.nan), ("wail", 1e6)])
def test_a_wrong_kind_or_length_is_refused(kind, seconds):
    with pytest.raises(SettingError):
        siren(kind, seconds, rng())


def test_a_helicopter_beats_and_a_jet_does_not():
    def beat(kind, seed):
        level = np.log(spectrogram(aircraft(kind, 4, rng(seed)), 128, 64)[:, 2:12]).mean(axis=1)
        hz, power = signal.welch(level, RATE / 64, nperseg=256)
        return power[(hz > 10) & (hz < 40)].max() / np.median(power[(hz > 10) & (hz < 40)])

    helicopters, jets = (np.median([beat(kind, seed) for seed in range(9)]) for kind in ("helicopter", "jet"))
    assert helicopters > 3 * jets
