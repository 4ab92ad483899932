"""A result saved in the format that the file's suffix names, and read back from JSON."""

from pathlib import Path

from edgefit.errors import FileError, OptionError
from edgefit.geometry.detections import Detections
from edgefit.io.files import PathLike, check_not_input, write_image, write_text
from edgefit.io.images import ImageLike
from edgefit.io.spreadsheet import BYTE_ORDER_MARK, SHAPE_COLUMNS, csv_header, csv_lines, shape_rows
from edgefit.render.overlay import draw, photo_of


def save(path: PathLike, found: Detections, image: ImageLike | None = None, *, rgb: bool = False) -> None:
    """Write .json, .csv, .dxf, .svg, an .html report, or an overlay such as .png.

    The last three show `image`, by default the file that the shapes came from. With neither, an SVG holds
    the shapes alone.
    """
    check_not_input(path, [found.path, image if isinstance(image, str | Path) else None])
    suffix = Path(path).suffix.lower()
    image = found.path if image is None else image
    if suffix == ".json":
        write_text(path, found.to_json() + "\n")
    elif suffix == ".csv":
        write_text(
            path, BYTE_ORDER_MARK + csv_header(SHAPE_COLUMNS) + csv_lines(SHAPE_COLUMNS, shape_rows(found))
        )
    elif suffix == ".dxf":
        from edgefit.io.dxf import write_dxf

        write_dxf(path, found)
    elif suffix == ".svg":
        from edgefit.render.svg import svg_document

        write_text(path, svg_document(found, None if image is None else photo_of(found, image, rgb=rgb)))
    elif image is None:
        raise OptionError(f"{path} shows the photo, and these shapes came from no file: pass the image too")
    elif suffix in (".html", ".htm"):
        from edgefit.render.report import report_html

        write_text(path, report_html(photo_of(found, image, rgb=rgb), found))
    else:
        write_image(path, draw(photo_of(found, image, rgb=rgb), found))


def load(path: PathLike) -> Detections:
    """Read a result that `save` or `edgefit photo.png --json` wrote."""
    try:
        return Detections.from_json(Path(path).read_bytes())
    except (OSError, FileError) as error:
        raise FileError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error
