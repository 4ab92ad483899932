"""Each export is read back by a reader that knows nothing of the writer."""

import base64
import csv
import io
import re
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import edgefit
from edgefit.render.table import describe

SVG = "{http://www.w3.org/2000/svg}"


def dxf_entities(path):
    """DXF is pairs of lines: a group code and its value. Returns the header's unit and the entities."""
    lines = [line.strip() for line in Path(path).read_text().splitlines()]
    pairs = list(zip(map(int, lines[::2]), lines[1::2], strict=True))
    entities = []
    for code, value in pairs[pairs.index((2, "ENTITIES")) + 1 :]:
        if (code, value) == (0, "ENDSEC"):
            return pairs[pairs.index((9, "$INSUNITS")) + 1][1], entities
        if code == 0:
            entities.append({0: value})
        entities[-1].setdefault(code, float(value) if 10 <= code < 60 else value)


def dxf_ends(entity):
    """The first, middle and last point of an entity, by the DXF reference: counter-clockwise, y up."""
    origin = complex(entity[10], entity[20])
    if entity[0] == "LINE":
        return np.linspace(origin, complex(entity[11], entity[21]), 3)
    if entity[0] == "ELLIPSE":
        first, last, major, ratio = entity[41], entity[42], complex(entity[11], entity[21]), entity[40]
    else:
        first, last, major, ratio = *np.radians([entity.get(50, 0), entity.get(51, 360)]), entity[40], 1
    t = np.linspace(first, last + 2 * np.pi * (last < first), 3)
    return origin + major * (np.cos(t) + 1j * ratio * np.sin(t))


def test_dxf_has_true_entities_with_y_up_in_the_unit(folder, every_type):
    pytest.importorskip("ezdxf")
    edgefit.save("a.dxf", every_type.scaled(0.5))
    unit, entities = dxf_entities("a.dxf")
    assert unit == "4"  # mm
    names = ["LINE", "LINE", "CIRCLE", "ARC", "ELLIPSE", "ELLIPSE", "LWPOLYLINE", "LWPOLYLINE"]
    assert [entity[0] for entity in entities] == names
    for entity, shape in zip(entities[:6], every_type, strict=False):
        points = dxf_ends(entity) / 0.5
        in_image = np.column_stack([points.real, 239 - points.imag])
        np.testing.assert_allclose(
            in_image if shape.type == "line" else in_image[::-1], shape.outline(3), atol=1e-6
        )


def test_svg_has_true_shapes_in_pixel_coordinates(folder, every_type):
    edgefit.save("a.svg", every_type.scaled(0.5), np.zeros((240, 320), np.uint8))
    document = ElementTree.parse("a.svg").getroot()
    assert document.get("viewBox") == "-0.5 -0.5 320 240"
    assert [document.find(f"{SVG}image").get(name) for name in ("x", "y", "width")] == ["-0.5", "-0.5", "320"]
    elements = list(document.find(f"{SVG}g"))
    tags = ["line", "line", "circle", "path", "ellipse", "path", "polyline", "polyline"]
    assert [element.tag.removeprefix(SVG) for element in elements] == tags
    assert [float(elements[2].get(name)) for name in ("cx", "cy", "r")] == [60.2, 110.7, 40.1]


def test_csv_has_a_row_for_each_shape(folder, every_type):
    edgefit.save("a.csv", replace(every_type, path="=1+1, Maß.png"))
    assert Path("a.csv").read_bytes().startswith(b"\xef\xbb\xbfimage,")
    rows = list(csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines()))
    assert [row["type"] for row in rows] == every_type.type.tolist()
    assert {row["image"] for row in rows} == {"'=1+1, Maß.png"}
    assert [float(rows[2][name]) for name in ("x", "y", "radius")] == [60.2, 110.7, 40.1]
    assert (float(rows[0]["k"]), float(rows[0]["std_offset"])) == pytest.approx((24.5 / 190.5, 0.01))
    assert rows[1]["k"] == ""


def test_save_never_replaces_the_photo_and_load_reads_json(write_disc):
    found = edgefit.detect(write_disc("a.png"))
    with pytest.raises(edgefit.FileError, match="it is an input"):
        edgefit.save("a.png", found)
    edgefit.save("a.json", found)
    assert edgefit.load("a.json").to_dict() == found.to_dict()
    with pytest.raises(edgefit.OptionError, match="pass the image"):
        edgefit.save("a.html", replace(found, path=None))


@pytest.mark.parametrize("end", [(900, 530), (510, 100), (500, 900)])
def test_a_printed_equation_holds_at_the_line(end):
    line = edgefit.Line(start=(500, 500), end=end, covariance=np.diag([0.004**2, 0.001**2]))
    left, slope, sign, intercept = re.match(r"(.) = (\S+) . (.) (\S+)", describe(line)).groups()
    for point in (line.start, line.end):
        given, wanted = point if left == "y" else point[::-1]
        assert float(slope) * given + float(sign + intercept) == pytest.approx(wanted, abs=0.004)


def test_a_notebook_shows_the_photo_and_the_table(write_disc, monkeypatch):
    path = write_disc("a&b.png")
    array = np.asarray(Image.open(path))
    assert edgefit.detect(array).photo is None
    monkeypatch.setitem(sys.modules, "IPython", sys)
    for image in (path, array):
        html = edgefit.detect(image).circles._repr_html_()
        picture = Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', html)[1])))
        assert picture.getpixel((90, 75)) == (array[75, 90],) * 3
        assert "<td>circle</td>" in html and "a&b" not in html
