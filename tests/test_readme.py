"""The README and the pages on detecting and batches, run as written."""

import re
import shlex
import shutil

import pytest

PAGES = ["README.md", *(f"docs/{name}.md" for name in ("detecting", "outputs", "batches", "baselines"))]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(root, cli, page):
    shutil.copytree(root / "samples", "samples")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (root / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    names = {}
    for language, text in blocks:
        if language == "python":
            exec(text, names)
            continue
        for line in text.splitlines():
            result = cli(*shlex.split(line, comments=True)[1:])
            assert result.exit_code == 0, f"{line}\n{result.output}"


def test_links_lead_somewhere_and_the_readme_lists_every_page(root):
    pages = sorted(root.glob("docs/*.md"))
    for page in (root / "README.md", root / "samples/README.md", *pages):
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    readme = (root / "README.md").read_text("utf-8")
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme] == []
