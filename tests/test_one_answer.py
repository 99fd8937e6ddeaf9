"""The same rows give the same model: as one file, as many, and from Python."""

import json
import pickle
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import distdt
from distdt import InputError, TreeClassifier, q_tree
from distdt.cart.options import Options
from distdt.data import guards
from distdt.data.datasets import load_dataset
from distdt.data.reading import ReadOptions, read_table
from distdt.engine import SERIAL, open_engine
from distdt.fit import fit, rows_of_files, rows_of_reading
from distdt.runs import open_run
from distdt.tree.table import to_table
from tests.cart.reference import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore:.*heuristic")


def outcome(path, shard, options=None, **reading):
    """The model, or the refusal."""
    options, reading = options or Options(), ReadOptions(**reading)
    try:
        if not shard:
            return fit(rows_of_reading(read_table(path, reading, target="y"), options), options)
        with rows_of_files([str(path)], "y", reading, options, SERIAL) as rows:
            return fit(rows, options)
    except InputError as error:
        return error


def one_answer(folder, whole, options=None, **reading):
    """What the folder gives, sharded or not, which must be what the whole table gives."""
    expected = outcome(whole, False, options, **reading)
    for shard in True, False:
        found = outcome(folder, shard, options, **reading)
        if isinstance(expected, InputError) or isinstance(found, InputError):
            assert type(found) is type(expected), (found, expected)
            # The place of a cell is given by file, and not by row.
            assert str(found).split(",")[0] == str(expected).split(",")[0]
        else:
            assert to_table(found.tree).equals(to_table(expected.tree), check_metadata=True)
            assert found.description() == expected.description()
    return expected


@pytest.fixture
def parts(tmp_path):
    """Write each list of cells as the column x of a file, and all as one file. Return its model."""

    def write(*columns, separator=",", **reading):
        (tmp_path / "parts").mkdir(exist_ok=True)
        frames = [
            pd.DataFrame({"x": cells, "n": number, "y": (list("ab") * 999)[: len(cells)]})
            for number, cells in enumerate(columns)
        ]
        for number, frame in enumerate(frames):
            frame.to_csv(tmp_path / "parts" / f"{number}.csv", index=False, sep=separator)
        pd.concat(frames).to_csv(tmp_path / "whole.csv", index=False, sep=separator)
        return one_answer(tmp_path / "parts", tmp_path / "whole.csv", **reading)

    return write


def categories(model, column=0):
    return model.tree.schema.values(column).to_pylist()


def test_many_numbers_with_a_word_are_refused_however_they_are_divided(parts):
    numbers = list(map(str, range(1, 19)))
    for first, second in (numbers[:9], numbers[9:]), ([*numbers[:9], "19more"] * 2, numbers[9:]):
        assert "'19more' is not a number" in str(parts(first, [*second, "19more"] * 2))
    assert categories(parts(["1", "2"], ["3more", "3more"])) == ["1", "2", "3more"]


@pytest.mark.parametrize("separator", ",;")
def test_one_file_settles_the_decimal_mark_of_another(parts, separator):
    model = parts(["1.250", "2.500"], ["1.250,5", "2.500"], separator=separator)
    assert model.tree.threshold[0] == 1875.25


def test_one_file_settles_the_order_of_day_and_month_in_another(parts):
    model = parts(["01/02/2024", "03/02/2024"], ["13/01/2024", "14/02/2024"])
    assert model.tree.schema.notations["x"].date_format == "%d/%m/%Y"


def test_a_code_that_occurs_once_in_each_file_is_kept(parts):
    codes = [f"store-{chr(97 + n)}" for n in range(26)]
    assert (categories(model := parts(codes, codes, codes)), model.left_out) == (codes, [])
    assert parts(codes, [f"{code}s" for code in codes], []).left_out == ["x"]


def test_booleans_are_merged_only_if_all_values_are_such(parts):
    assert categories(parts(["TRUE", "FALSE"], ["true", "false"])) == ["false", "true"]
    assert categories(parts(["TRUE", "FALSE"], ["TRUE", "maybe"])) == ["FALSE", "TRUE", "maybe"]


def test_a_column_of_more_values_than_the_limit_is_left_out(parts, monkeypatch):
    monkeypatch.setattr(guards, "MAX_VALUES", 5)
    assert parts(list("abcd") * 9, list("efgh") * 9).left_out == ["x"]
    assert "too many categories" in str(parts(list("abcd"), list("efgh"), categorical=("x",)))


def test_an_index_that_restarts_in_each_file_is_left_out(tmp_path):
    X, y = mixed_table(0, 90)
    frames = [X.assign(y=y)[start : start + 30].reset_index(drop=True) for start in (0, 30, 60)]
    (tmp_path / "parts").mkdir()
    for number, frame in enumerate(frames):
        frame.to_csv(tmp_path / "parts" / f"{number}.csv")
    pd.concat(frames).to_csv(tmp_path / "whole.csv")
    assert one_answer(tmp_path / "parts", tmp_path / "whole.csv").left_out == ["column_1"]


def write_any(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pandas(frame, preserve_index=False), path)
    elif path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.to_csv(path, index=False, sep="\t" if path.suffix == ".tsv" else ",")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["2024", "2025"], 2024.5),
        (["007", "07"], ["007", "07"]),
        (["a/b c", None], ["a/b c", None]),
        ([None, "1.5"], np.inf),
    ],
)
def test_a_folders_name_is_read_as_a_cell_is(tmp_path, suffix, keys, expected):
    whole = pd.DataFrame({"x": [1, 2] * 2, "y": list("aabb"), "k": np.repeat(np.array(keys), 2)})
    for number, key in enumerate(keys):
        name = "__HIVE_DEFAULT_PARTITION__" if key is None else quote(key, safe="")
        part = whole[2 * number : 2 * number + 2].drop(columns="k")
        write_any(part, tmp_path / "parts" / str(number) / f"k={name}" / f"0.{suffix}")
    write_any(whole, tmp_path / "whole.csv")
    model = one_answer(tmp_path / "parts", tmp_path / "whole.csv")
    assert model.tree.schema.name(model.tree.feature[0]) == "k"
    assert (categories(model, 1) or model.tree.threshold[0]) == expected


@pytest.mark.parametrize("suffix", ["csv", "parquet", "csv.gz"])
def test_an_empty_file_and_a_column_that_starts_empty_are_no_obstacle(tmp_path, suffix):
    whole = pd.DataFrame({"x": [None, None, "p", "q"], "z": [1, 2, 1, 2], "y": list("aabb")})
    for number, part in enumerate([whole[:2].assign(x=None), whole[2:]], 1):
        write_any(part, tmp_path / "parts" / f"{number}.{suffix}")
    (tmp_path / "parts" / f"0.{suffix}").touch()
    write_any(whole, tmp_path / "whole.csv")
    assert categories(one_answer(tmp_path / "parts", tmp_path / "whole.csv")) == ["p", "q", None]


def messy_table(rng):
    """Cells as text. Most columns can be read, but not from just any few of their rows."""
    n_rows = int(rng.integers(30, 120))

    def drawn(common, rare=(), share=0.05):
        cells = rng.choice(np.array(common, object), n_rows)
        is_rare = rng.random(n_rows) < share * bool(rare)
        return np.where(is_rare, rng.choice(np.array(rare or [""], object), n_rows), cells)

    days = [f"{day:02}/{month:02}/2024" for day in (1, 5, 11) for month in (2, 7)]
    kinds = {
        "whole": lambda: drawn(list(map(str, range(30))), ["", "NA"], 0.3),
        "real": lambda: drawn(["1.5", "-2", "3e3", "0.25"], ["", "n/a"]),
        "scale": lambda: drawn(["2", "3", "10"], ["5more"], 0.1),
        "spoiled": lambda: drawn(list(map(str, range(18))), ["19more"], 0.01),
        "grouped": lambda: drawn(["1.250", "2.500", "12"], ["1.250,5"]),
        "padded": lambda: drawn(["7", "12"], ["007", "NA"]),
        "word": lambda: drawn(["oak", "elm", "NA"], ["", "7"], 0.2),
        "truth": lambda: drawn(["TRUE", "FALSE", "true"], ["maybe"], 0.01),
        "day": lambda: drawn(days, ["25/12/2024", ""]),
        "iso": lambda: drawn(["2024-01-05", "2023-11-30"], ["", "-"], 0.3),
        "clock": lambda: drawn(["09:15", "13:40"], ["NA"]),
        "mass": lambda: drawn(["2 kg", "3.5 kg"], ["500 g"], 0.005),
        "rare": lambda: drawn([""], ["1", "2.5"]),
        "name": lambda: np.array([f"{chr(97 + n % 26) * (1 + n // 26)}z" for n in range(n_rows)]),
        "row_id": lambda: (rng.permutation(n_rows) // rng.choice([1, 1, 2])).astype(str),
        "key": lambda: drawn(["2024", "2025"], ["", "07"], 0.02),
    }
    targets = [
        (["a", "b", "c"], ["", "NA"]),
        (["2", "10"], ["NA", ""]),
        (["0.5", "1"], ["x"], 0.02),
    ]
    names = [*rng.choice(list(kinds)[:-1], rng.integers(1, 5), replace=False), "key"]
    cells = {str(name): kinds[name]() for name in names}
    return pd.DataFrame({"y": drawn(*targets[rng.integers(3)])} | cells, dtype=object)


def with_types(part):
    """As a program would store it, which has made numbers of plain ones."""
    plain = [name for name in ("whole", "real", "rare", "row_id") if name in part]
    numbers = {name: pd.to_numeric(part[name], errors="coerce") for name in plain}
    return part.mask(part == "").assign(**numbers)


@pytest.mark.parametrize("seed", range(120))
def test_any_division_of_a_messy_table_gives_its_model_or_its_refusal(seed, tmp_path):
    rng = np.random.default_rng(seed)
    whole, is_partitioned = messy_table(rng), rng.random() < 0.5
    # In order, so that parts are unlike each other.
    whole = whole.sort_values(["key"] * is_partitioned + [whole.columns[1]], ignore_index=True)
    cuts = {0, len(whole), *rng.integers(len(whole), size=rng.integers(1, 6)).tolist()}
    cuts |= set(whole.drop_duplicates("key").index) if is_partitioned else set()
    for number, (start, stop) in enumerate(zip(sorted(cuts), sorted(cuts)[1:], strict=False)):
        part, folder = whole[start:stop], tmp_path / "parts" / str(number)
        if is_partitioned:
            folder /= f"key={part['key'].iloc[0] or '__HIVE_DEFAULT_PARTITION__'}"
            part = part.drop(columns="key")
        # One part stays text, or the data set would declare its types.
        suffix = rng.choice(["csv", "tsv", "csv.gz", "parquet"][: 4 if number else 3])
        write_any(with_types(part) if suffix == "parquet" else part, folder / f"part.{suffix}")
    write_any(whole, tmp_path / "whole.csv")
    options = [Options(), Options(max_bins=4), Options(ccp_alpha="cv", folds=3, test_size=0.2)]
    reading = [{}, {"categorical": ("key",)}, {"missing": ("7",)}, {"numeric": ("key",)}]
    one_answer(tmp_path / "parts", tmp_path / "whole.csv", options[seed % 3], **reading[seed % 4])


def test_python_leaves_out_a_column_of_names_unless_told_to_keep_it():
    X, y = mixed_table(0, 300)
    named = X.assign(who=[f"person {n}" for n in range(300)])
    with pytest.warns(UserWarning, match="Left out 'who'.* categorical_features"):
        model = TreeClassifier().fit(named, y)
    assert (model.left_out_, model.n_features_in_) == (["who"], 5)
    assert q_tree(model.tree_, TreeClassifier().fit(X, y).tree_) == 1
    assert model.predict(named.to_numpy()).tolist() == model.predict(X).tolist()
    assert TreeClassifier(categorical_features=["who"]).fit(named, y).feature_importances_[-1] > 0.9
    with pytest.raises(InputError, match=r"No column is left.*'who'"):
        TreeClassifier().fit(named[["who"]], y)


@pytest.mark.parametrize("kind", [int, float])
def test_python_refuses_prices_as_classes_unless_their_type_says_so(kind):
    X, prices = mixed_table(0, 300)[0], pd.Series(np.arange(300) * 1000).astype(kind)
    with pytest.raises(InputError, match="continuous, with 300 values in 300 rows"):
        TreeClassifier().fit(X, prices)
    for classes in prices.astype(str), prices.astype("category"):
        assert len(TreeClassifier(2).fit(X, classes).classes_) == 300


@pytest.fixture
def noisy_cars():
    cars = load_dataset("car").table.to_pandas().rename(columns={"class": "y"})
    rng = np.random.default_rng(0)
    noise = [f"v{value}" for value in rng.integers(300, size=len(cars))]
    names = [f"car {n}" for n in range(len(cars))]
    return cars.assign(noise=noise, name=names, zip=rng.integers(3, size=len(cars)), none=np.nan)


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("shard", ["--shard", "--no-shard"])
def test_python_and_the_command_store_equal_runs(noisy_cars, shard, cli, tmp_path):
    noisy_cars.to_parquet(tmp_path / "cars.parquet", index=False)
    arguments = "--target", "y", "--prune", "cv", "--folds", 4, "--categorical", "zip", "--seed", 3
    assert (
        cli("fit", tmp_path / "cars.parquet", *arguments, shard, "--out", tmp_path / "a").status
        == 0
    )
    model = TreeClassifier(ccp_alpha="cv", cv=4, categorical_features=["zip"], random_state=3)
    model.fit(noisy_cars.drop(columns="y"), noisy_cars["y"]).save(tmp_path / "b")
    distdt.load(tmp_path / "a").save(tmp_path / "c")
    first, *others = (open_run(tmp_path / name) for name in "abc")
    assert (first.details["target"], first.details["left_out"]) == ("y", ["name", "none"])
    assert 1e-6 < first.table("pruning")["alpha"][0].as_py() <= first.details["ccp_alpha"]
    del first.options["data"], first.options["reading"]
    for other in others:
        for part in "kind", "options", "details", "fingerprint", "file_names":
            assert getattr(other, part) == getattr(first, part)
        for name in "tree.parquet", "pruning.parquet":
            assert other.bytes(name) == first.bytes(name)
        own = ["dataset", "seconds"]
        assert other.metrics.drop_columns(own) == first.metrics.drop_columns(own)


def test_the_least_price_is_a_real_number():
    model = TreeClassifier(ccp_alpha="cv").fit([[0]] * 20 + [[1]] * 20, [0] * 20 + [1] * 20)
    assert (model.ccp_alpha_, model.get_n_leaves()) == (0.25, 2)


@pytest.mark.filterwarnings("ignore:Left out")
def test_a_clone_of_a_screened_model_grows_it_again(noisy_cars, tmp_path):
    X, y = noisy_cars.drop(columns="y"), noisy_cars["y"]
    TreeClassifier(ccp_alpha="cv", cv=4).fit(X, y).save(tmp_path / "run")
    loaded = distdt.load(tmp_path / "run")
    assert loaded.screened_out_ == ["noise"]
    assert q_tree(clone(loaded).fit(X, y).tree_, loaded.tree_) == 1


@pytest.mark.parametrize("command", ["compare", "sweep"])
def test_each_tree_of_a_study_loads_with_the_parameters_that_grew_it(command, cli, tmp_path):
    X, y = mixed_table(0, 400)
    X, y = X.drop(columns="wide"), pd.Series(y == "a", name="y").astype(int)
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "grid.toml").write_text(
        "[[classification]]\ndata = { path = 't.csv', target = 'y', max_bins = 8 }\n"
        "height = [2, 4]\ncriterion = 'gini'\nsolver = ['qaoa', 'uniform']\nshots = 1\nseed = 5"
    )
    compared = tmp_path / "t.csv", "--target", "y", "--heights", "2,4", "--shots", 1, "--seeds", 2
    arguments = compared if command == "compare" else [tmp_path / "grid.toml"]
    assert cli(command, *arguments, "--out", tmp_path / "run").status == 0
    names = open_run(tmp_path / "run").tree_names
    assert len(names) >= 6
    for name in names:
        loaded = distdt.load(tmp_path / "run", name)
        assert loaded.classes_.tolist() == [0, 1]
        assert to_table(clone(loaded).fit(X, y).tree_).equals(to_table(loaded.tree_))


@pytest.mark.parametrize("criterion", ["twoing", "gini"])
@pytest.mark.parametrize("solver", ["exact", "qaoa", "uniform"])
def test_every_solver_heeds_the_least_weight_of_a_leaf(solver, criterion):
    X, y = pd.DataFrame({"g": ["a"] * 10 + ["b"] * 45 + ["c"] * 45}), [1] * 15 + [0] * 85
    model = TreeClassifier(solver=solver, criterion=criterion, min_weight_fraction_leaf=0.2)
    tree = model.fit(X, y).tree_
    assert tree.n_rows.tolist() == [100, 55, 45]
    assert tree.to_frame()["solver"].fillna("").tolist() == [solver, "", ""]


@pytest.mark.parametrize("kind", ["threads", pytest.param("ray", marks=pytest.mark.slow)])
@pytest.mark.filterwarnings("ignore:.*never saw")
def test_an_estimator_with_an_open_engine_clones_and_pickles(kind, request):
    X, y = mixed_table(0, 300)
    with open_engine("local", 2) as threads:
        engine = threads if kind == "threads" else request.getfixturevalue("ray_engine")
        model = TreeClassifier(3, engine=engine).fit(X, y)
        assert clone(model).engine is engine
        assert len(cross_val_score(model, X, y, cv=2, error_score="raise")) == 2
        copy = pickle.loads(pickle.dumps(model))
    assert q_tree(copy.fit(X, y).tree_, model.tree_) == 1


def test_a_run_says_how_it_was_run(cli, ray_cluster, tmp_path):
    X, y = mixed_table(0, 3000)
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    engine = "--address", ray_cluster.address, "--workers", 2
    assert (
        cli("fit", tmp_path / "t.csv", "--target", "y", *engine, "--out", tmp_path / "run").status
        == 0
    )
    execution = json.loads((tmp_path / "run" / "run.json").read_text())["execution"]
    assert (execution["engine"], execution["workers"], execution["job_id"]) == ("ray", 2, None)
    assert len(execution["tasks"]) == 2 < sum(execution["tasks"])
    assert 10_000 < execution["driver_bytes"] < 1_000_000
    assert pd.Timestamp(execution["started"]) <= pd.Timestamp.now("UTC")
