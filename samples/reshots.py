"""A real photo as a second shot would show it: with fresh noise, and with one round thing moved or gone."""

from pathlib import Path

import cv2
import numpy as np

from edgefit import Circle, Ellipse, detect

PHOTOS = Path(__file__).parent / "photos"
_MARGIN = 5  # px around a rim that go with it
_LEAST_RIM = 90  # px; shorter loops are the coins' relief


def coins() -> tuple[np.ndarray, list[Circle | Ellipse]]:
    """The photo of coins, and its whole rims."""
    photo = np.asarray(cv2.imread(str(PHOTOS / "coins.png"), cv2.IMREAD_GRAYSCALE))
    found = detect(photo)
    return photo, list(found[found.closed & (found.length > _LEAST_RIM)])


def reshot(photo: np.ndarray, seed: int, noise: float = 1.0) -> np.ndarray:
    return (
        (photo + np.random.default_rng(seed).normal(0, noise, photo.shape)).round().clip(0, 255).astype("u1")
    )


def _patch(photo: np.ndarray, rim: Circle | Ellipse) -> np.ndarray:
    rows, columns = np.indices(photo.shape)
    return np.hypot(columns - rim.center[0], rows - rim.center[1]) < rim.length / (2 * np.pi) + _MARGIN


def with_moved(photo: np.ndarray, rim: Circle | Ellipse, shift: float) -> np.ndarray:
    """The rim and all in it lie `shift` px further right."""
    motion, size = np.array([[1, 0, shift], [0, 1, 0]], float), photo.shape[::-1]
    moved = cv2.warpAffine(
        photo.astype("f4"), motion, size, flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT
    )
    return photo + (moved - photo) * cv2.GaussianBlur(_patch(photo, rim).astype("f4"), (0, 0), 1)


def without(photo: np.ndarray, rim: Circle | Ellipse) -> np.ndarray:
    return cv2.inpaint(photo, _patch(photo, rim).view("u1"), 3, cv2.INPAINT_TELEA)
