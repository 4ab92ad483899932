"""The examples in the manual and in docstrings."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from edgefit.cli.main import main
from edgefit.fitting import curve, polynomial, regression, shapes, spatial

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["least-squares.md", "fitting.md"])
def test_the_examples_of_a_page_run(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "samples" / "points", tmp_path / "samples" / "points")
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs" / name
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed
    commands = re.findall(r"^\$ edgefit (.*)", page.read_text("utf-8"), re.MULTILINE)
    assert {CliRunner().invoke(main, shlex.split(command)).exit_code for command in commands} == {0}


@pytest.mark.parametrize("module", [curve, polynomial, regression, shapes, spatial])
def test_the_examples_in_docstrings_run(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
