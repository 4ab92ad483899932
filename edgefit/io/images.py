"""Images from paths, Pillow and arrays, in the few layouts that the kernels accept."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Photo:
    """An upright image at full depth."""

    pixels: np.ndarray  # C-contiguous uint8, uint16 or finite float32; (H, W), or (H, W, 3) in BGR order
    alpha: np.ndarray | None = None  # (H, W) float32 in 0 to 1; None where all is opaque
    valid: np.ndarray | None = None  # (H, W) bool, False at NaN or infinite pixels; None where all is valid
    path: str | None = None
    camera_srgb: bool = False  # the metadata says that this is a camera's sRGB photo
