"""`detect` over many images."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from edgefit.batch.detecting import check_options, detect_with
from edgefit.batch.files import images_in, names_many
from edgefit.batch.sources import Failure, Source, sources_in
from edgefit.batch.workers import Borrowed, Cluster, Threads, Workers
from edgefit.errors import EdgefitError, ImageError
from edgefit.geometry.detections import Detections
from edgefit.io.images import ImageLike, read_image
from edgefit.io.raster import MAX_PIXELS
from edgefit.vision.options import check_count
from edgefit.vision.threads import available_threads


def detect_many(
    images: "ImageLike | Iterable[ImageLike]",
    *,
    jobs: int | None = None,
    executor: Any = None,
    rgb: bool = False,
    page: int | None = None,
    max_pixels: int = MAX_PIXELS,
    **options: Any,
) -> Iterator[Detections | Failure]:
    """Yield a result for each image, page and video frame, in order, working only a few images ahead.

    Args:
        images: A file, a folder or a glob; or any iterable of those, of arrays and of Pillow images.
        jobs: How many images to work on at once; one for each core by default.
        executor: A Dask `Client` or a `concurrent.futures.Executor` to use in place of this process.
        options: Those of `detect`, and `mm_per_px` or `calibration`.

    An image that cannot be read gives a `Failure`, and the rest go on.
    """
    if jobs is not None:
        check_count("jobs", jobs)
    check_options(options)
    if options.get("mask") is not None:
        options["mask"] = read_image(options["mask"])
    work = partial(_detect, {"threads": 1} | options)
    return _results(work, _sources(images, rgb, page, max_pixels), jobs, executor)


def _results(work: Any, sources: Iterator[Source], jobs: int | None, executor: Any) -> Iterator[Any]:
    workers: Workers
    if hasattr(executor, "get_executor"):
        workers = Cluster(executor, jobs)
    else:
        count = jobs or available_threads()
        workers = Threads(count) if executor is None else Borrowed(executor, count)
    with closing(workers):
        for _, result in workers.map(
            work, sources, on_death=Source.failure, is_heavy=lambda source: bool(source.photo)
        ):
            yield result


def _sources(images: Any, rgb: bool, page: int | None, max_pixels: int) -> Iterator[Source]:
    for image in [images] if _is_one_image(images) else images:
        if isinstance(image, str | os.PathLike):
            name = os.fsdecode(image)
            yield from sources_in((names_many(name) and images_in(name)) or [name], page, max_pixels)
            continue
        try:
            # A copy, since a camera may fill the same buffer again while this image waits.
            photo = deepcopy(read_image(image, rgb=rgb, max_pixels=max_pixels))
        except ImageError as error:
            yield Source(None, error=str(error))
        else:
            yield Source(photo.path, photo.page, photo)


def _is_one_image(images: Any) -> bool:
    if isinstance(images, np.ndarray) and images.dtype.kind in "buif":
        return images.ndim < 3 or (images.ndim == 3 and images.shape[2] <= 4)
    return isinstance(images, str) or not isinstance(images, Iterable)


def _detect(options: dict[str, Any], source: Source) -> Detections | Failure:
    try:
        return replace(detect_with(source.read(), options).compact(), photo=None)
    except EdgefitError as error:
        return source.failure(str(error))
