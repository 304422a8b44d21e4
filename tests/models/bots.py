"""Bots that several of these tests seat."""

from tests.helpers import write_bot

DRAWING = """
    import random
    import numpy as np
    @strategy(compiled={})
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
    from omi_sim.observation import action_mask, observe
    WEIGHTS = np.random.default_rng(1).integers(1, 99, (572, 52)).astype(np.float32)

    @strategy({how})
    def linear(given, lean=0):
        observations, masks = {inputs}
        worth = observations[..., :572] @ WEIGHTS + lean * np.arange(52)
        return np.where(masks, worth, -np.inf).argmax(axis=-1)
"""


def linear_bot(batch):
    how = "batch=True" if batch else "compiled=False"
    inputs = "given.observations, given.masks" if batch else "observe(given), action_mask(given)"
    return write_bot(
        f"{'batch' if batch else 'plain'}/linear.py", LINEAR.format(how=how, inputs=inputs)
    )
