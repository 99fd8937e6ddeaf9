import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import platformdirs
import pyarrow as pa
import pytest
import ucimlrepo.fetch

from distdt.data.datasets import DATASETS, connect4, download_connect4, is_available, load_dataset
from distdt.data.reading import read_table
from distdt.errors import InputError

ROWS = "".join(("b," * 42 + f"{label}\n") * n for label, n in connect4.CLASS_COUNTS.items())
HEADER = ",".join(connect4.COLUMNS) + "\n"


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.delenv("DISTDT_DATA", raising=False)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")


@pytest.fixture
def uci(tmp_path, monkeypatch):
    """A stand-in for UCI's API on loopback, which serves the folder that this yields."""
    folder = tmp_path / "uci"
    folder.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        entry = {"name": "Connect-4", "data_url": f"{address}/data.csv", "variables": []}
        entry |= {"additional_info": None, "intro_paper": None}
        (folder / "api").write_text(json.dumps({"status": 200, "data": entry}))
        monkeypatch.setattr(ucimlrepo.fetch, "API_BASE_URL", f"{address}/api")
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


@pytest.mark.parametrize("name", DATASETS)
def test_the_values_are_ucis(shared, monkeypatch, name):
    monkeypatch.setenv("DISTDT_DATA", str(shared("uci")))
    ours = load_dataset(name)
    theirs = read_table(shared(f"uci/{name}.csv.gz"), target=ours.target)
    assert ours.table.column_names == theirs.table.column_names
    as_text = pa.schema(dict.fromkeys(ours.table.column_names, pa.string()))
    order = [(name, "ascending") for name in as_text.names]
    assert ours.table.cast(as_text).sort_by(order) == theirs.table.cast(as_text).sort_by(order)


def test_three_are_shipped_and_the_fourth_says_how_to_get_it():
    assert [len(load_dataset(n).table) for n in DATASETS if is_available(n)] == [1728, 12960, 4177]
    with pytest.raises(InputError, match="--download"):
        load_dataset("connect-4")
    with pytest.raises(InputError, match="no data set 'iris'"):
        load_dataset("iris")


def test_ucis_headerless_file(tmp_path, monkeypatch):
    (tmp_path / "connect-4.data").write_text(ROWS)
    monkeypatch.setenv("DISTDT_DATA", str(tmp_path))
    assert load_dataset("connect-4").table.column_names == connect4.COLUMNS


def test_it_is_downloaded_once(uci):
    (uci / "data.csv").write_text(HEADER + ROWS)
    path = download_connect4()
    (uci / "api").unlink()
    assert download_connect4() == path
    assert load_dataset("connect-4").table.shape == (67557, 43)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(HEADER + ROWS[:8800], "is not UCI's Connect-4"), (None, "Cannot download")],
    ids=["cut short", "absent"],
)
def test_a_bad_download_is_not_kept(uci, content, cause):
    if content:
        (uci / "data.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        download_connect4()
    assert not is_available("connect-4")
