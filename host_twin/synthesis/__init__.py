"""Synthetic sirens, look-alikes and streets, for the demo, the tests and training.

Audio is float32 mono at 16 kHz; scenes are int16. All randomness comes from the generator or seed passed in.
"""

from host_twin.synthesis.audio import RATE, band_rms, mix, to_int16
from host_twin.synthesis.catalogue import (
    AIRCRAFT,
    LOOKALIKES,
    NOISES,
    SIRENS,
    aircraft,
    lookalike,
    noise,
    siren,
)
from host_twin.synthesis.effects import distant, lossy_codec, outdoors, pass_by, reverberate, small_microphone
from host_twin.synthesis.plain import plain_lookalike, plain_siren
from host_twin.synthesis.scenes import Label, Sound, render
from host_twin.synthesis.streets import street

__all__ = [
    "AIRCRAFT",
    "LOOKALIKES",
    "NOISES",
    "RATE",
    "SIRENS",
    "Label",
    "Sound",
    "aircraft",
    "band_rms",
    "distant",
    "lookalike",
    "lossy_codec",
    "mix",
    "noise",
    "outdoors",
    "pass_by",
    "plain_lookalike",
    "plain_siren",
    "render",
    "reverberate",
    "siren",
    "small_microphone",
    "street",
    "to_int16",
]
