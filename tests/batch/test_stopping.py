"""Batches that are interrupted, killed or out of disk, in real processes."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import cv2
import psutil
import pytest

from edgefit.batch.job import Job
from edgefit.batch.processes import Processes
from tests.batch.test_batches import discs, write_video

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
COUNT = 150
COMMAND = ["in", "-o", "out", "--json", "--points", "--csv", "all.csv", "--jobs", "2"]


@pytest.fixture
def photos(write_disc):
    first = write_disc("in/0.png")
    for number in range(1, COUNT):
        shutil.copy(first, f"in/{number}.png")


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_batch_leaves_whole_files_and_resumes(program, cli, photos, folder, stop):
    # It cannot finish early, since it blocks once the pipe is full.
    with subprocess.Popen(
        [*program, *COMMAND],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs ignore it
    ) as process:
        for _ in range(10):
            process.stdout.readline()
        workers = psutil.Process(process.pid).children()
        process.send_signal(getattr(signal, stop))
        errors = process.communicate(timeout=60)[1].decode()  # ends when the workers have gone too
    assert len(workers) >= 2
    if stop != "SIGKILL":
        assert process.returncode == 130
        assert "--resume" in errors and "Traceback" not in errors
    assert not Path("all.csv").exists()
    pictures = {path: path.stat().st_mtime_ns for path in Path("out").iterdir()}
    assert 10 <= len(pictures) < COUNT
    assert all(cv2.imread(str(path)) is not None for path in pictures)

    cv2.imwrite("in/3.png", discs([25])[0])
    resumed = cli(*COMMAND, "--resume")
    documents = [json.loads(line) for line in resumed.stdout.splitlines()]
    assert [document["image"]["path"] for document in documents] == [f"in/{n}.png" for n in range(COUNT)]
    assert documents[3]["shapes"][0]["radius"] == pytest.approx(25, abs=0.05)
    first_ten = [Path(f"out/{number}.edgefit.png") for number in range(10)]
    assert [path.name for path in first_ten if path.stat().st_mtime_ns != pictures[path]] == ["3.edgefit.png"]
    assert len(Path("all.csv").read_text("utf-8").splitlines()) == COUNT + 1
    assert sorted(path.name for path in folder.iterdir()) == ["all.csv", "in", "out"]


def test_a_full_disk_stops_the_batch_cleanly(program, cli, photos):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    command = ["in", "--no-overlay", "--jsonl", "all.jsonl", "--jobs", "1"]
    cli("in/0.png")  # compile without the limit
    result = subprocess.run([*program, *command], capture_output=True, text=True, preexec_fn=limit_file_size)
    assert result.returncode == 2
    assert result.stderr.startswith("edgefit: cannot write") and result.stderr.count("\n") == 1
    assert not Path("all.jsonl").exists()
    assert "Resuming: 0" not in cli(*command, "--resume").stderr
    assert len(list(map(json.loads, Path("all.jsonl").read_text().splitlines()))) == COUNT


@pytest.fixture
def interrupt_at(monkeypatch):
    """Makes the job raise as Ctrl-C does, once, at a path and page. Returns the images worked on since."""
    work, seen = Job.__call__, []

    def arm(*place):
        stops = [place]

        def interrupted(job, task):
            seen.append((task.source.path, task.source.page))
            if seen[-1] in stops:
                stops.clear()
                raise KeyboardInterrupt
            return work(job, task)

        monkeypatch.setattr(Job, "__call__", interrupted)
        return seen

    return arm


def test_resume_redraws_only_the_unfinished_video(cli, interrupt_at):
    for name in ("a.avi", "b.avi"):
        write_video(name, discs([20] * 8))
    command = [".", "--csv", "all.csv"]
    cli("b.avi")  # an overlay from an earlier run must not pass for this run's
    seen = interrupt_at("b.avi", 5)
    assert cli(*command).exit_code == 130
    seen.clear()
    assert cli(*command, "--resume").exit_code == 0
    assert sorted(seen) == [("b.avi", page) for page in range(8)]
    assert cv2.VideoCapture("b.edgefit.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 8


def test_results_of_other_options_are_not_resumed(cli, write_disc, interrupt_at):
    write_disc("a.png"), write_disc("b.png"), interrupt_at("b.png", None)
    assert cli(".", "--jsonl", "all.jsonl").exit_code == 130
    cli(".", "--jsonl", "all.jsonl", "--mm-per-px", 2, "--resume")
    assert [json.loads(line)["unit"] for line in Path("all.jsonl").read_text().splitlines()] == ["mm", "mm"]


@pytest.mark.parametrize("heavy_every", [1, 7, 1000])
def test_bundled_items_keep_their_order_around_deaths_and_known_results(program, heavy_every):
    items = [str(number) if number != 150 else "__import__('os')._exit(1)" for number in range(303)]
    with closing(Processes(2)) as workers:
        results = workers.map(
            eval,
            items,
            on_death=lambda item, error: "dead",
            is_heavy=lambda item: items.index(item) % heavy_every == 0,
            recall=lambda item: "known" if 201 <= items.index(item) < 280 else None,
        )
        values = [value for _, value in results]
    assert values == [*range(150), "dead", *range(151, 201), *["known"] * 79, *range(280, 303)]


def test_an_error_in_a_bundle_reaches_the_caller(program):
    with closing(Processes(2)) as workers, pytest.raises(ZeroDivisionError):
        list(workers.map(eval, ["1"] * 150 + ["1/0"], on_death=None, is_heavy=lambda item: False))


def test_an_item_that_kills_its_process_fails_alone(program):
    items = ["1", "2", "__import__('os')._exit(1)", *map(str, range(4, 40))]
    with closing(Processes(2)) as workers:
        results = workers.map(eval, items, on_death=lambda item, error: error, is_heavy=lambda item: False)
        values = [value for _, value in results]
    assert "died" in values.pop(2)
    assert values == [1, 2, *range(4, 40)]
