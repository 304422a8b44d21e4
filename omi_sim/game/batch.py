"""What a batch bot is given."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Batch:
    """A row for each game in which the bot is on turn. It may keep or change the arrays."""

    observations: "np.ndarray"  # float32, as from `observe`
    masks: "np.ndarray"  # int8, as from `action_mask`

    def __len__(self) -> int:
        return len(self.masks)
