"""Every line, circle, ellipse and other conic in an image."""

from collections.abc import Iterable, Sequence

import numpy as np

from edgefit.geometry.columns import CIRCLE, ELLIPSE, POLYNOMIAL
from edgefit.geometry.detections import Detections
from edgefit.geometry.rows import HIGHEST_ROW_DEGREE
from edgefit.io.images import MAX_PIXELS, ImageLike, read_image
from edgefit.kernels.detection.measure import FAILED
from edgefit.vision import options
from edgefit.vision.first_run import share_the_compiling
from edgefit.vision.frames import Rectifier
from edgefit.vision.pipeline import Pipeline
from edgefit.vision.scene import Gamma, choose_gamma
from edgefit.vision.threads import thread_count
from edgefit.vision.tracing import finest_level


def detect(
    image: ImageLike,
    *,
    shapes: str | Iterable[str] | None = None,
    min_length: float | None = None,
    radius: Sequence[float | None] | None = None,
    region: Sequence[float] | None = None,
    mask: "ImageLike | None" = None,
    sensitivity: float = 1.0,
    strongest: int | None = None,
    degree: int = 3,
    gamma: Gamma | None = None,
    rgb: bool = False,
    page: int | None = None,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    rectify: Rectifier | None = None,
) -> Detections:
    """Find every edge once, as the simplest shape that explains it, with error bars. Longest first.

    Args:
        image: A path, a Pillow image, or an array of shape (H, W) or (H, W, 3|4) in BGR(A) order.
        shapes: The types to report, among "line", "circle", "ellipse", "conic" and "polynomial".
            All but polynomials by default. With "polynomial", each smooth edge that is not one
            shape of the other types given is fitted as a polynomial of the given `degree`.
        min_length: Leave out shapes shorter than this along their outline, px.
        radius: (low, high), px. Leave out circles, and ellipses with a semi-axis, outside this range.
        region: (x, y, width, height). Look only there; coordinates stay those of the whole image.
        mask: An image of the same size. Look only where it is not zero.
        sensitivity: Above 1 finds fainter edges, and in time noise; below 1 only clearer ones.
        strongest: Keep only this many shapes: those with the most contrast times length.
        gamma: "srgb", "linear" or an exponent. By default a camera's sRGB photo is linearised,
            and everything else is taken as linear.
        rgb: An array's channels are in RGB(A) order.
        page: The page of a multi-page file.
        max_pixels: Refuse larger images.
        threads: How many to use; all cores by default. The result does not depend on it.
        rectify: Find and fit the shapes in the plane that this maps the image to.

    Raises:
        ImageError: The image cannot be read.
        OptionError: An option makes no sense.
    """
    kinds, threads = options.kinds_of(shapes), thread_count(threads)
    radii = None if radius is None else options.radius_range(radius)
    if min_length is not None:
        options.check_number("min_length", min_length, 0)
    if strongest is not None:
        options.check_count("strongest", strongest)
    if POLYNOMIAL in kinds:
        options.check_count("degree", degree, HIGHEST_ROW_DEGREE)
    photo = read_image(image, rgb=rgb, max_pixels=max_pixels, page=page)
    gamma = choose_gamma(gamma, photo)
    options.check_sensitivity(sensitivity)
    if threads > 1:
        share_the_compiling()
    level = finest_level(photo, gamma, region, mask)
    found = Pipeline(kinds, degree, float(sensitivity), rectify, threads).at_every_blur(level)
    rows = found.rows.take(_selection(found.rows, kinds, min_length, radii, strongest))
    height, width = photo.pixels.shape[:2]
    return Detections(
        rows, found.points, found.residuals, found.inliers, width, height, photo.path,
        gamma=gamma, noise=level.photo_noise, page=photo.page, photo=photo,
    )  # fmt: skip


def _selection(
    rows: np.ndarray,
    kinds: tuple[int, ...],
    min_length: float | None,
    radii: tuple[float, float] | None,
    strongest: int | None,
) -> np.ndarray:
    """The indices of the rows to report, longest first."""
    kind, length = rows["kind"], rows["length"]
    keep = kind != FAILED if kinds == options.DEFAULT_KINDS else np.isin(kind, kinds)
    if min_length:
        keep &= length >= min_length
    if radii:
        major = rows["geometry"][:, 2]
        minor = np.where(kind == ELLIPSE, rows["geometry"][:, 3], major)
        keep &= ~np.isin(kind, (CIRCLE, ELLIPSE)) | ((minor >= radii[0]) & (major <= radii[1]))
    chosen = keep.nonzero()[0]
    if strongest is not None:
        chosen = chosen[(-(rows["contrast"] * length)[chosen]).argsort(kind="stable")[:strongest]]
    return chosen[(-length[chosen]).argsort(kind="stable")]
