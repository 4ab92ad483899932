"""Anti-aliased strokes and labels on a BGR picture.

Strokes are first marked in `ink`, where each pixel keeps the nearest one, and then painted once. So the
joints of a polyline do not show, and one stroke's dark rim never covers another stroke.
"""

import math

from numpy import float32, int32

from edgefit.kernels.compiler import Array, inline, kernel

INK_BLOCK = 16  # pixels that are marked or skipped at once; `ink` has a whole spare block at its end
LABEL_CELL = 4  # px; the grid on which labels reserve their room
_RIM_OPACITY = 0.7
_PLATE_SHADE = 0.2  # the brightness left under a label


@inline
def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inline
def _mark_block(
    block: Array, count: int, x: float, y: float, dx: float, dy: float, reach: float, colour: int
) -> None:
    """Mark `count` pixels, the first at (x, y), by their distance to the segment from (0, 0) to (dx, dy).

    A fixed length and 32-bit numbers make this one run of vector instructions.
    """
    per_length2 = 1.0 / (dx * dx + dy * dy + 1e-12)
    first, per_pixel = float32((x * dx + y * dy) * per_length2), float32(dx * per_length2)
    for offset in range(INK_BLOCK):
        along = min(max(first + float32(offset) * per_pixel, float32(0)), float32(1))
        off_x, off_y = float32(x) + float32(offset) - along * float32(dx), float32(y) - along * float32(dy)
        nearness = int32(float32(255) - float32(255 / reach) * math.sqrt(off_x * off_x + off_y * off_y))
        mark = int32(256 * nearness + colour) if offset < count else int32(0)
        block[offset] = max(int32(block[offset]), mark)


@kernel
def mark_strokes(
    ink: Array, width: int, height: int, points: Array, ends: Array, colours: Array, reach: float
) -> None:
    """Mark the pixels within `reach` of polylines with 256 * nearness (to 255) + colour index.

    Polyline i is `points[ends[i - 1] : ends[i]]`.
    """
    first = 0
    for curve in range(len(ends)):
        for index in range(first, ends[curve] - 1):
            x0, y0 = points[index, 0], points[index, 1]
            dx, dy = points[index + 1, 0] - x0, points[index + 1, 1] - y0
            if not math.isfinite(dx + dy):
                continue
            per_row = 1.0 / dy if abs(dy) > 1e-9 else 1e9
            top = int(_clamp(min(y0, y0 + dy) - reach + 1.0, 0.0, float(height)))
            bottom = int(_clamp(max(y0, y0 + dy) + reach + 1.0, 0.0, float(height)))
            for y in range(top, bottom):
                # The stretch of the segment that is within reach of this row.
                xa = x0 + dx * _clamp((y - y0 - reach) * per_row, 0.0, 1.0)
                xb = x0 + dx * _clamp((y - y0 + reach) * per_row, 0.0, 1.0)
                left = int(_clamp(min(xa, xb) - reach + 1.0, 0.0, float(width)))
                right = int(_clamp(max(xa, xb) + reach + 1.0, 0.0, float(width)))
                for x in range(left, right, INK_BLOCK):
                    block = ink[y * width + x : y * width + x + INK_BLOCK]
                    _mark_block(block, right - x, x - x0, y - y0, dx, dy, reach, colours[curve])
        first = ends[curve]


@kernel
def paint_strokes(picture: Array, ink: Array, palette: Array, half_width: float, reach: float) -> None:
    """Paint the marked pixels of a (pixels, 3) picture: a coloured core in a dark rim."""
    for block in range(0, len(ink), INK_BLOCK):
        marks = 0
        for offset in range(INK_BLOCK):
            marks |= ink[block + offset]
        if marks == 0:
            continue
        for pixel in range(block, block + INK_BLOCK):
            nearness, colour = ink[pixel] >> 8, ink[pixel] & 255
            if nearness:
                distance = reach * (1.0 - nearness / 255.0)
                core = _clamp(half_width + 0.5 - distance, 0.0, 1.0)
                kept = (1.0 - core) * (1.0 - _RIM_OPACITY * min(reach - distance, 1.0))
                for channel in range(3):
                    level = kept * picture[pixel, channel] + core * palette[colour, channel]
                    picture[pixel, channel] = int(level + 0.5)


@kernel
def reserve_room(taken: Array, spots: Array, widths: Array, height: int, budget: int, corners: Array) -> None:
    """Give each label in turn the first free one of its `spots` (labels, tries, 2), until `budget` is used.

    Sizes and `corners` (top left; -1 where there is no room) are in cells. A label is centred on its spot.
    """
    rows, columns = taken.shape
    for label in range(len(widths)):
        corners[label, 0] = -1
        width = widths[label]
        if budget < width * height or width > columns or height > rows:
            continue
        for spot in range(spots.shape[1]):
            left = int(_clamp(spots[label, spot, 0] / LABEL_CELL - width / 2 + 0.5, 0.0, columns - width))
            top = int(_clamp(spots[label, spot, 1] / LABEL_CELL - height / 2 + 0.5, 0.0, rows - height))
            overlap = False
            for row in range(top, top + height):
                for column in range(left, left + width):
                    overlap |= taken[row, column]
            if not overlap:
                for row in range(top, top + height):
                    for column in range(left, left + width):
                        taken[row, column] = True
                corners[label, 0], corners[label, 1] = left, top
                budget -= width * height
                break


@kernel
def paint_labels(
    picture: Array, corners: Array, letters: Array, glyphs: Array, advances: Array, colours: Array
) -> None:
    """Paint each row of `letters`, indices into `glyphs` (count, height, width), on a dark plate."""
    for label in range(len(letters)):
        if corners[label, 0] < 0:
            continue
        left, top = corners[label, 0] * LABEL_CELL, corners[label, 1] * LABEL_CELL
        for place in range(letters.shape[1]):
            letter = letters[label, place]
            for y in range(glyphs.shape[1]):
                for x in range(advances[letter]):
                    cover = glyphs[letter, y, x]
                    for channel in range(3):
                        plate = _PLATE_SHADE * picture[top + y, left + x, channel]
                        picture[top + y, left + x, channel] = int(
                            plate + cover * (colours[label, channel] - plate)
                        )
            left += advances[letter]
