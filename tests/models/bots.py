"""Several of these tests seat the same bots, which are written once."""

from types import SimpleNamespace

from tests.helpers import write_bot

DRAWING = """
    import random
    import numpy as np
    @strategy(compiled={}, cross_check=False)  # random.gauss differs when compiled
    def drawing(view):
        is_low = random.gauss(0, 1) < np.random.normal()
        return lowest(view.legal) if is_low else highest(view.legal)
"""
COUNTING = """
    @strategy(compiled=False)
    class Counting:
        plays = 0
        def __call__(self, view):
            self.plays += 1
            return lowest(view.legal) if self.plays % 3 else highest(view.legal)
"""
# Its arithmetic is exact, so no rounding can tell the two forms apart.
LINEAR = """
    import numpy as np
    {imports}
    WEIGHTS = np.random.default_rng(1).integers(1, 99, (572, 52)).astype(np.float32)

    @strategy({how})
    def linear(given, lean=0):
        observations, masks = {inputs}
        worth = observations[..., :572] @ WEIGHTS + lean * np.arange(52)
        return np.where(masks, worth, -np.inf).argmax(axis=-1)
"""
# What it plays depends on each row's place in its batch.
SAMPLER = """
    import random
    import numpy as np
    @strategy(batch=True)
    def sampler(batch, lean=0.0):
        worth = np.random.random(batch.masks.shape) + random.random() * lean * np.arange(52)
        return np.where(batch.masks, worth, -np.inf).argmax(axis=1)
"""


def write_shared_bots(folder):
    """Writes the bots, and returns their paths."""
    batch = LINEAR.format(imports="", how="batch=True", inputs="given.observations, given.masks")
    plain = LINEAR.format(
        imports="from omi_sim.observation import action_mask, observe",
        how="compiled=False",
        inputs="observe(given), action_mask(given)",
    )
    return SimpleNamespace(
        counting=write_bot(folder / "a.py", COUNTING),
        drawing=write_bot(folder / "b.py", DRAWING.format(False)),
        compiled_drawing=write_bot(folder / "c.py", DRAWING.format(True)),
        batch_linear=write_bot(folder / "batch" / "linear.py", batch),
        plain_linear=write_bot(folder / "plain" / "linear.py", plain),
        sampler=write_bot(folder / "sampler.py", SAMPLER),
    )
