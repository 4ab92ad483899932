import itertools
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import edgefit
from samples.renderer import disc, render


def radii(results):
    return [round(found[0].radius) for found in results]


def test_files_folders_and_arrays_come_back_in_order(write_disc):
    write_disc("a/1.png", 11), write_disc("a/2.png", 12), write_disc("b.png", 14)
    results = list(
        edgefit.detect_many(["a", render(disc((48, 40), 13), (96, 80)), Path("b.png"), "no.png", None])
    )
    assert radii(results[:4]) == [11, 12, 13, 14]
    assert results[3].to_dict() == edgefit.detect("b.png").to_dict()
    assert [type(result) for result in results[4:]] == [edgefit.Failure] * 2
    assert "No such file" in results[4].to_dict()["error"]
    assert radii(edgefit.detect_many("a/*.png", mm_per_px=2)) == [22, 24]


def test_an_endless_camera_that_reuses_its_buffer_is_read_lazily():
    frames, buffer, taken = (
        [render(disc((48, 40), r), (96, 80)) for r in (10, 20, 30)],
        np.empty((80, 96), "u1"),
        [],
    )

    def camera():
        for frame in itertools.cycle(frames):
            buffer[:] = frame
            taken.append(frame)
            yield buffer

    results = edgefit.detect_many(camera(), jobs=2)
    assert not taken
    assert radii(itertools.islice(results, 30)) == [10, 20, 30] * 10
    assert len(taken) <= 34


def test_a_mistake_in_the_options_raises_at_once():
    with pytest.raises(edgefit.OptionError, match="shapes"):
        edgefit.detect_many(["a.png"], shapes="square")


def test_the_callers_executor_is_used_and_stays_open(write_disc):
    with ThreadPoolExecutor(1) as executor:
        for _ in range(2):
            assert radii(edgefit.detect_many(write_disc("a.png"), executor=executor)) == [20]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def test_a_cluster_gives_what_this_machine_gives(client, cli, write_disc):
    for radius in range(10, 20):
        write_disc(f"in/{radius}.png", radius)
    remote = cli("in", "--json", "-o", "out", "--scheduler", client.scheduler.address)
    assert remote.exit_code == 0
    assert len(list(Path("out").iterdir())) == 10
    assert remote.stdout == cli("in", "--json").stdout
    assert json.loads(remote.stdout.splitlines()[0])["image"]["path"] == str(Path("in/10.png"))


def test_no_image_is_lost_when_a_worker_dies(client, write_disc):
    paths = [write_disc(f"{radius}.png", radius) for radius in range(10, 30)] * 4
    results = edgefit.detect_many(paths, executor=client)
    first, before = next(results), client.run(os.getpid)
    psutil.Process(next(iter(before.values()))).kill()
    assert radii([first, *results]) == list(range(10, 30)) * 4
    assert client.run(os.getpid, on_error="ignore") != before


def test_a_lost_connection_is_a_clear_error(client, write_disc):
    with type(client)(client.scheduler.address, set_as_default=False) as own:
        results = edgefit.detect_many([write_disc("a.png")] * 100, executor=own)
        next(results)
    with pytest.raises(edgefit.EdgefitError, match="scheduler is gone"):
        list(results)
