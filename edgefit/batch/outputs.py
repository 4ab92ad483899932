"""What a command writes, and under which names."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from edgefit.batch.files import common_folder, is_image_or_video, is_video
from edgefit.batch.sources import Source
from edgefit.errors import OptionError
from edgefit.io.files import OUTPUT_MARK, Inputs, check_not_input

STANDARD_OUTPUT = "-"
_VECTOR_KINDS = ("svg", "dxf")


@dataclass(frozen=True)
class Outputs:
    """The output options, as they were given."""

    place: str | None = None  # the overlay of a single input, or a folder; by default beside each image
    overlay: bool = True
    svg: bool = False
    dxf: bool = False
    jsonl: Sequence[str] = ()  # files, or STANDARD_OUTPUT
    csv: str | None = None
    report: str | None = None
    junit: str | None = None

    @property
    def files(self) -> list[str]:
        """Those that collect the results of all images."""
        named = (*self.jsonl, self.csv, self.report, self.junit)
        return [path for path in named if path and path != STANDARD_OUTPUT]

    @property
    def streams(self) -> bool:
        """Whether standard output is taken."""
        return STANDARD_OUTPUT in (*self.jsonl, self.csv)

    def check(self, inputs: Inputs) -> None:
        """Refuse, before any work is done, what would fail at the end or destroy a file."""
        if self.csv == STANDARD_OUTPUT and STANDARD_OUTPUT in self.jsonl:
            raise OptionError("JSON and CSV cannot both go to standard output")
        if len({Path(path).resolve() for path in self.files}) < len(self.files):
            raise OptionError("two outputs have the same name")
        inputs = list(inputs)
        if self.place and not os.path.isdir(self.place):
            check_not_input(self.place, inputs)
        for path in self.files:
            check_not_input(path, inputs)
            if is_image_or_video(path):
                raise OptionError(f"cannot write results to {path}: that is the name of an image")
        if self.dxf:
            from edgefit.io.dxf import import_ezdxf

            import_ezdxf()


class Targets(NamedTuple):
    """The files of one image; None for those that are not wanted."""

    picture: str | None = None
    video: str | None = None  # that the picture is a frame of
    svg: str | None = None
    dxf: str | None = None
    page: str | None = None  # of the HTML report


class Naming:
    """Gives every image its own output names. A folder of outputs mirrors the inputs' subfolders."""

    def __init__(self, outputs: Outputs, files: Sequence[str], *, one_file: bool, one_image: bool) -> None:
        self._outputs, self._one_image = outputs, one_image
        self._root = common_folder(files)
        self._stems_in = lru_cache(maxsize=64)(_stems_in)
        self._file = _named_file(outputs.place, one_image, one_video=one_file and is_video(files[0]))

    def targets(self, source: Source, as_video: bool, tag: str) -> Targets:
        """`as_video` joins the pictures of a video's frames, and `tag` goes into the names of the others."""
        if source.error is not None:
            return Targets()
        outputs, image = self._outputs, Path(str(source.path))
        name = self._unique_stem(image) + OUTPUT_MARK
        page = "" if source.page is None else f".{source.page:04}"
        folder = image.parent if outputs.place is None else Path(outputs.place) / self._subfolder(image)
        base, suffix = os.path.splitext(self._file) if self._file else (str(folder / name), "")
        numbered = base if self._file and self._one_image else base + page

        targets = {kind: f"{numbered}.{kind}" for kind in _VECTOR_KINDS if getattr(outputs, kind)}
        if suffix[1:].lower() in _VECTOR_KINDS:
            targets[suffix[1:].lower()] = base + suffix
        elif outputs.overlay and as_video and source.frame_rate:
            targets["video"] = self._file or f"{base}.mp4"
        elif outputs.overlay:
            targets["picture"] = self._file or f"{numbered}{tag}.png"
        if outputs.report:
            pages = Path(f"{os.path.splitext(outputs.report)[0]}_pages")
            own_page = str(pages / self._subfolder(image) / f"{name}{page}.html")
            targets["page"] = outputs.report if self._one_image else own_page
        return Targets(**targets)

    def _subfolder(self, image: Path) -> Path:
        folder = Path(os.path.abspath(image)).parent
        if self._root is None:  # the drive's letter becomes a folder
            return Path(str(folder).replace(":", "").lstrip("\\/"))
        return folder.relative_to(self._root)

    def _unique_stem(self, image: Path) -> str:
        """Of a.png and a.jpg in one folder, the second keeps its suffix, whichever of them are inputs."""
        names, stems = self._stems_in(image.parent)
        stem = image.stem.casefold()
        shared = stem in names or (image.suffix != ".png" and stems[stem] > 1)
        return image.name if shared or not is_image_or_video(image.name) else image.stem


def _named_file(place: str | None, one_image: bool, one_video: bool) -> str | None:
    """`place` if it names a file, and None if a folder."""
    if place is None or os.path.isdir(place) or place.endswith(("/", os.sep)) or not Path(place).suffix:
        return None
    if one_image or (one_video and is_video(place)):
        return place
    if is_image_or_video(place) or Path(place).suffix[1:].lower() in _VECTOR_KINDS:
        raise OptionError(f"there are several images, so -o must name a folder, not {place}")
    return None


def _stems_in(folder: Path) -> tuple[set[str], Counter[str]]:
    """The names of a folder's images, and how often each stem occurs."""
    names = []
    with suppress(OSError):
        names = [name.casefold() for name in os.listdir(folder) if OUTPUT_MARK + "." not in name]
    images = list(filter(is_image_or_video, names))
    return set(images), Counter(name.rpartition(".")[0] for name in images)
