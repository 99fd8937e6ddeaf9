"""What users' tables hold, and what a key tells them."""

import math
import signal
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import distdt
from distdt import InputError, identify
from distdt.identification import refine
from distdt.identification.search import driver
from tests.identification import naive


def bits(*rows):
    return np.array([[int(bit) for bit in row] for row in rows])


FOUR = bits("1100", "1010", "0001", "0000")
FRUIT = pd.DataFrame(
    {
        "colour": ["red", "yellow", "green", "yellow", "?"],
        "stone": ["Yes", "no", "no", "no", "yes"],
        "long": [False, True, False, False, False],
    },
    index=["cherry", "banana", "lime", "lemon", "plum"],
)


def test_costs_and_weights_steer_the_tree():
    assert identify(FOUR, test_costs=[10, 1, 1, 1]).cost == 9
    key = identify(FOUR, item_weights=[0.97, 0.01, 0.01, 0.01])
    assert key.mean_cost == pytest.approx(1.05)
    assert (key.worst_cost, key.optimal, key.guarantee) == (3, True, None)
    assert identify(FOUR).guarantee == math.log(4) + 1


def test_inseparable_items_share_a_leaf():
    key = identify(pd.DataFrame(bits("01", "01", "10"), index=list("ABC")))
    assert (key.groups, key.cost, key.guarantee, key.unused_tests) == ([["A", "B"]], 3, None, ["1"])


def test_an_unknown_cell_keeps_its_item_on_both_branches():
    key = identify(pd.DataFrame([["0", "?"], ["0", "0"], ["1", "1"]], list("ABC"), ["s", "t"]))
    reached = {
        answers: key.tree.items[naive.walk(key.tree, answers.__getitem__)[0]].tolist()
        for answers in ("00", "01", "11")
    }
    assert reached == {"00": [0, 1], "01": [0], "11": [2]}
    assert key.paths("A") == [[("s", "0"), ("t", "0")], [("s", "0"), ("t", "1")]]
    assert (key.cost, key.groups, key.guarantee) == (5, [["A", "B"]], None)


@pytest.mark.parametrize("method", ["greedy", "refine", "optimal"])
@pytest.mark.parametrize("table", [[[0, 1]], [["a", "?"]], sparse.csr_array((1, 3)), [[0], [0]]])
def test_nothing_to_ask_is_a_leaf_of_cost_zero(table, method):
    key = identify(table, method=method)
    assert (len(key.tree), key.cost, key.gap, key.optimal, key.path(0)) == (1, 0, 0, True, [])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, lambda table: table * 2 + 1])
def test_a_free_constant_test_is_never_asked(form):
    key = identify(form(bits("100", "101", "110")), [0, 1, 1], method="optimal")
    assert (key.unused_tests, key.cost) == (["t0"], 5)


def test_words_booleans_and_many_outcomes():
    key = identify(FRUIT, method="optimal")
    assert key.tree.schema.categories.to_pylist() == [
        ["green", "red", "yellow"],
        ["no", "yes"],
        ["false", "true"],
    ]
    assert key.groups == [["cherry", "plum"]]
    assert ("long", "true") in key.path("banana")
    paths = identify(FRUIT, [9, 1, 1]).path_table().to_pydict()
    assert paths["item"][-2:] == ["plum", "plum"]
    assert paths["path"][-1] == "stone = yes; colour = green or yellow"


def test_u_is_unknown_among_bits_and_numbers_but_an_outcome_among_words():
    table = [["u", "u", "NA"], ["1", "a", "10"], ["0", "b", "2"]]
    key = identify(table)
    assert key.tree.schema.categories.to_pylist() == [["0", "1"], ["a", "b", "u"], ["2", "10"]]


@pytest.mark.parametrize(
    ("cells", "outcomes", "n_unknown"),
    [
        (["6", "6.0", "4", "4.00"], ["4", "6"], 0),
        (["007", "7", "NA"], ["007", "7"], 1),
        (["1.0", "0.0", "TRUE"], ["false", "true"], 0),
        (["yes", "Yes", "no", "sometimes"], ["no", "sometimes", "yes"], 0),
        (["1", "0", "-", "#N/A", "None"], ["0", "1"], 3),
        (["1", "#N/A"], ["0", "1"], 1),
        (["yes", "-", "NA"], ["-", "yes"], 1),
        (["+", "-"], ["+", "-"], 0),
    ],
)
def test_spellings_and_markers(cells, outcomes, n_unknown):
    instance = identify([[cell] for cell in cells]).instance
    assert instance.schema.values(0).to_pylist() == outcomes
    assert (instance.problem.cells.codes(np.array([0])) < 0).sum() == n_unknown


def test_every_form_of_a_table_gives_one_tree():
    table = np.random.default_rng(0).integers(2, size=(40, 70))
    arrow = pa.table({"name": range(40)} | {f"t{t}": table[:, t] for t in range(70)})
    forms = [table.astype(bool), table.astype(float), table.astype(">i2"), table.tolist(), arrow]
    forms += [np.asfortranarray(table), pd.DataFrame(table), sparse.coo_matrix(table)]
    assert all(naive.same_tree(identify(form).tree, identify(table).tree) for form in forms)


def test_numbers_go_by_name_and_names_may_repeat():
    frame = pd.DataFrame(FOUR, index=["frog", "frog", "newt", "toad"], columns=list("abcd"))
    key = identify(
        frame, pd.Series({"d": 1, "c": 1, "b": 1, "a": 10}), {"toad": 1, "newt": 1, "frog": 1}
    )
    assert (key.cost, len(key.paths("frog")), len(key.paths(1))) == (9, 2, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"test_costs": [1, -1, 1, 1]}, "test 't1' is -1"),
        ({"test_costs": [1, 1, np.nan, 1]}, "test 't2' is nan"),
        ({"test_costs": [1, 1]}, "4 tests, but 2 costs"),
        ({"test_costs": {"t0": 1}}, "No cost is given for test 't1'"),
        ({"test_costs": {"t9": 1}}, "no such test"),
        ({"test_costs": list("abcd")}, "must be a number"),
        ({"item_weights": [1, 1, 1, 0]}, "item '3' is 0"),
        ({"item_weights": [1, 1, 1, np.inf]}, "item '3' is inf"),
        ({"method": "best"}, "one of greedy"),
        ({"time_limit": float("nan")}, "time limit"),
        ({"table": np.zeros((0, 3))}, "no items"),
        ({"table": np.zeros((3, 0))}, "no tests"),
        ({"table": [0, 1]}, "1 dimensions"),
        ({"table": [[0, 1], [1]]}, "rows differ"),
        ({"table": sparse.csr_array(2 * FOUR)}, "only 0 and 1"),
        ({"table": pd.DataFrame({"name": list("abcdefghijklmnop"), "t": 0})}, "set_index"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        identify(**{"table": FOUR} | arguments)


def test_a_tree_that_unknown_cells_would_blow_up_is_refused(monkeypatch):
    monkeypatch.setattr(driver, "MAX_COPIES", 1000)
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="unknown cells"):
        identify(np.where(rng.random((60, 60)) < 0.9, np.nan, rng.integers(2, size=(60, 60))))


@pytest.mark.parametrize("table", [FOUR, sparse.csr_array(FOUR), FRUIT])
def test_a_saved_key_loads_and_its_table_can_be_solved_again(table, tmp_path):
    key = identify(table, item_weights=np.arange(table.shape[0]) + 1)
    key.save(tmp_path / "run")
    loaded = distdt.load(tmp_path / "run")
    assert loaded.metrics() == key.metrics()
    assert loaded.path_table() == key.path_table()
    assert loaded.instance.fingerprint() == key.instance.fingerprint()
    assert naive.same_tree(identify(tmp_path / "run").tree, key.tree)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_identity_matrix_builds_prints_saves_and_loads(form, tmp_path, cli):
    key = identify(form(np.eye(3000, dtype=bool)))
    assert (key.tree.height, key.cost, key.optimal) == (2999, 3000 * 3001 / 2 - 1, True)
    key.save(tmp_path / "run")
    assert len(distdt.load(tmp_path / "run").path(2999)) == 2999
    assert "t2998" in cli("show", tmp_path / "run", "--format", "key").out


HARD = np.random.default_rng(0).random((600, 200)) < 0.15


@pytest.mark.parametrize("time_limit", [0, 0.3])
def test_at_the_time_limit_the_best_tree_so_far_is_kept(time_limit):
    key = identify(HARD, method="optimal", time_limit=time_limit, workers=2)
    assert not key.optimal
    assert key.lower_bound < key.cost <= identify(HARD).cost
    assert all(
        key.tree.label[naive.walk(key.tree, lambda t, x=x: "01"[int(HARD[x, t])])[0]] == x
        for x in range(600)
    )


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_keeps_the_best_tree_so_far(workers):
    before, main = signal.getsignal(signal.SIGINT), threading.get_ident()
    timer = threading.Timer(0.1, signal.pthread_kill, (main, signal.SIGINT))

    def interrupt_after_the_rollouts(fraction):
        if fraction == 0.5:
            timer.start()

    key = identify(HARD, method="optimal", workers=workers, progress=interrupt_after_the_rollouts)
    assert not key.optimal
    assert key.cost < identify(HARD).cost
    assert signal.getsignal(signal.SIGINT) is before


def test_a_table_too_large_to_search_has_its_subtrees_improved(monkeypatch):
    monkeypatch.setattr(refine, "MAX_SEARCHED_CELLS", 200 * 50)
    key = identify(HARD, method="optimal")
    assert not key.optimal
    assert key.cost < identify(HARD).cost
