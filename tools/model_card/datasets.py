"""Leave one dataset out: does the recipe learn sirens, or a dataset's way of recording them?"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from host_twin.training.calibrate import clip_scores
from host_twin.training.learn import learn
from host_twin.training.material import gather
from host_twin.training.recipe import Recipe
from tools.model_card.folds import Corpus


def report(corpus: Corpus, names: Sequence[str], steps: int, threshold: float) -> Iterator[str]:
    recipe = replace(Recipe(), steps=steps, scout=())
    sources, datasets = corpus.manifest.column("source"), corpus.manifest.column("dataset")
    yield "| Left out | Sirens found | False alarms |"
    with tempfile.TemporaryDirectory() as folder:
        material = gather(corpus.manifest.clips, recipe, Path(folder))
        for name in names:
            tested = datasets == name
            parts = learn(material.pools(np.flatnonzero(~np.isin(sources, sources[tested]))), recipe, None)
            found = clip_scores(parts, corpus.audio) >= threshold
            counts = [
                f"{found[tested & kind].sum()} of {(tested & kind).sum()}"
                for kind in (corpus.sirens, corpus.negatives)
            ]
            yield f"| {name} | {' | '.join(counts)} |"
