"""A CED backbone with random weights, for the tests and the benchmark: its speed is the real one's."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file


def write_ced(
    folder: Path, width: int = 256, hidden: int = 1024, depth: int = 12, heads: int = 4, classes: int = 527,
    *, seed: int = 0, spread: float = 0.05,
) -> Path:  # fmt: skip
    """By default it has CED-mini's shape."""
    block = {
        "norm1": (width,),
        "attn.qkv": (3 * width, width),
        "attn.proj": (width, width),
        "norm2": (width,),
    }
    block |= {"mlp.fc1": (hidden, width), "mlp.fc2": (width, hidden)}
    layers = {"init_bn": (64,), "patch_embed.proj": (width, 1, 16, 16), "norm": (width,)}
    layers |= {f"blocks.{at}.{name}": shape for at in range(depth) for name, shape in block.items()}
    layers = {f"encoder.{name}": shape for name, shape in layers.items()}
    layers |= {"outputlayer.0": (width,), "outputlayer.1": (classes, width)}
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes |= {"encoder.time_pos_embed": (1, width, 1, 63), "encoder.freq_pos_embed": (1, width, 4, 1)}
    rng = np.random.default_rng(seed)
    weights = {name: rng.normal(0, spread, shape).astype(np.float32) for name, shape in shapes.items()}
    weights["encoder.init_bn.running_mean"] = np.full(64, -25, np.float32)
    weights["encoder.init_bn.running_var"] = np.full(64, 400, np.float32)
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"model_type": "ced", "depth": depth, "num_heads": heads}))
    return folder
