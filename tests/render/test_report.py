"""The reports and the SVG, in a real browser."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

import edgefit
from edgefit.render.index import Chart, IndexEntry, index_html

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def show(browser, folder):
    """Opens a file. The test fails on a script error or a request to the network."""
    page, problems = browser.new_page(viewport={"width": 1200, "height": 700}, offline=True), []
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request))

    def open_file(name):
        page.goto((folder / name).as_uri())
        return page

    yield open_file
    page.close()
    assert problems == []


@pytest.fixture
def wedge(root):
    return edgefit.detect(root / "samples/parts/wedge.png")


def on_screen(page, point):
    script = """([x, y]) => {
        const matrix = document.querySelector('#viewer > svg').getScreenCTM();
        const spot = new DOMPoint(x, y).matrixTransform(matrix);
        return [spot.x, spot.y];
    }"""
    return page.evaluate(script, list(map(float, point)))


def test_a_browser_draws_svg_arcs_where_the_shapes_are(show, every_type):
    edgefit.save("a.svg", every_type)
    page = show("a.svg")
    script = """id => {
        const element = document.getElementById(`shape-${id}`);
        return [0, 0.2, 0.45, 0.7, 1].map(share => element.getPointAtLength(share * element.getTotalLength()))
            .map(point => new DOMPoint(point.x, point.y).matrixTransform(element.getCTM()))
            .map(point => [point.x - 0.5, point.y - 0.5]);
    }"""
    for shape in every_type:
        points = np.array(page.evaluate(script, shape.id))
        np.testing.assert_allclose(points[[0, -1]], [shape.start, shape.end], atol=0.02)
        assert np.abs(shape.distance(points)).max() < 0.25
        assert np.linalg.norm(shape.outline(999) - points[2], axis=1).min() < 0.5


def test_rows_and_shapes_are_linked_both_ways(show, wedge):
    edgefit.save("a.html", wedge)
    page, circle, line = show("a.html"), wedge.circles[0], wedge.lines[0]
    page.hover(f"tr[data-ids='{line.id}']")
    assert page.locator("#overlay .lit").get_attribute("id") == f"shape-{line.id}"
    page.mouse.click(*on_screen(page, circle.outline(9)[1]))
    assert page.locator("tr.chosen").get_attribute("data-ids") == str(circle.id)
    dots = "".join(path.get_attribute("d") for path in page.locator("#plot .marks").all())
    assert dots.count("M") == len(circle.points)


def test_the_table_sorts_by_number(show, wedge):
    edgefit.save("a.html", wedge)
    page = show("a.html")
    for reverse in (False, True):
        page.click("#shapes th:has-text('length')")
        ids = page.locator("#shapes td:first-child").all_inner_texts()
        assert list(map(int, ids)) == wedge.sorted("length", reverse=reverse).ids.tolist()


def test_zoom_goes_down_to_square_pixels_in_register(show):
    photo = np.zeros((60, 80), np.uint8)
    photo[30, 40] = 255
    edgefit.save("a.html", edgefit.Detections.from_shapes([], width=80, height=60), photo)
    page = show("a.html")
    page.mouse.move(*on_screen(page, (40, 30)))
    page.mouse.wheel(0, -3000)
    page.wait_for_function("document.querySelector('#viewer > svg').viewBox.baseVal.width < 5")
    screen = Image.open(io.BytesIO(page.screenshot())).convert("L")
    places = [(39.55, 29.55), (40.45, 30.45), (39.45, 30), (40, 30.55)]
    assert [screen.getpixel(tuple(on_screen(page, place))) for place in places] == [255, 255, 0, 0]


def test_a_batch_lists_failures_first_and_names_stay_text(show, cli, write_disc, folder):
    name = "<img src=x onerror=alert(1)><script>#?.png"
    for path, radius in (("a.png", 20), (name, 22), ("b.png", 20)):
        write_disc(folder / "parts" / path, radius)
    (folder / "part.toml").write_text(
        'format = 1\n[features.rim]\ntype = "circle"\ncenter = [48, 40]\nradius = 20\n'
        '[checks."</script>"]\nmeasure = "radius"\nof = ["rim"]\nmin = 19\nmax = 21\n'
    )
    assert cli("measure", "part.toml", "parts/b.png", "parts", "--report", "report.html").exit_code == 1
    page = show("report.html")
    assert page.locator("#images td:nth-child(4)").all_inner_texts() == ["failed", "passed", "passed"]
    assert page.inner_text("figcaption b") == "</script>"
    assert page.get_attribute("figure .flagged", "d").count("M") == 1
    page.click("#images td:nth-child(3) a")
    assert page.inner_text("h1") == f"parts/{name}"
    page.click("#checks tr.failed")
    assert "Residuals of rim" in page.inner_text("#caption")


def test_an_index_of_1000_images_filters_and_leads_from_chart_to_row(show, folder):
    entries = [IndexEntry(f"{n}.png", "passed", "", None, None, {"size": n % 7 or None}) for n in range(1000)]
    (folder / "a.html").write_text(index_html("a", "", entries, [Chart("size", "", 0, 9)]), "utf-8")
    page = show("a.html")
    page.click("figure svg")
    assert 300 < int(page.inner_text("tr:target td")) < 600
    page.fill("#filter", "999.png")
    assert page.locator("#images tbody tr:visible").count() == 1
