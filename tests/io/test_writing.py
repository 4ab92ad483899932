import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from edgefit import FileError
from edgefit.io.files import atomic_path, is_own_picture, write_image, write_text


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(folder):
    write_text("a.txt", "old")
    with pytest.raises(KeyboardInterrupt), atomic_path("a.txt") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("a.txt", "old")]


def test_an_input_is_not_replaced_under_any_name(folder):
    Path("a.txt").write_text("input")
    os.link("a.txt", "link.txt")
    for name in ("a.txt", folder / "a.txt", "link.txt"):
        with pytest.raises(FileError, match="it is an input"):
            write_text(name, "output", inputs=[None, "missing", "a.txt"])
    assert Path("a.txt").read_text() == "input"


def test_errors_name_the_file_and_the_cause(folder):
    Path("file").touch()
    with pytest.raises(FileError, match=r"cannot write file.a\.txt"):
        write_text(Path("file/a.txt"), "")
    with pytest.raises(FileError, match="it is a folder"):
        write_text(folder, "")
    with pytest.raises(FileError, match="no picture format"):
        write_image("a.xyz", np.zeros((4, 4), np.uint8))


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_own_pictures_are_valid_and_known_under_any_name(folder, suffix):
    pixels = np.full((8, 8), 77, np.uint8)
    write_image(f"ours{suffix}", pixels)
    cv2.imwrite(f"theirs{suffix}", pixels)
    assert is_own_picture(f"ours{suffix}") and not is_own_picture(f"theirs{suffix}")
    with Image.open(f"ours{suffix}") as image:
        np.testing.assert_array_equal(np.asarray(image), pixels)
