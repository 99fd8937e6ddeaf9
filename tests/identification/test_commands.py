import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from distdt import InputError, identify
from distdt.hardness import smallest_consistent
from distdt.identification import check_tree, instance_of
from distdt.identification.interview import Interview
from tests.identification import naive

PETS = """pet,fur,barks,wings,seen
cat,yes,no,no,5
dog,yes,yes,no,3
hen,no,no,yes,1
eel,no,no,no,1
"""
TREE = """node,parent,test,outcome,item
r,,fur,,
a,r,barks,yes,
b,r,wings,no,
1,a,,no,cat
2,a,,yes,dog
3,b,,yes,hen
4,b,,no,eel
"""


@pytest.fixture
def pets(tmp_path):
    (tmp_path / "pets.csv").write_text(PETS)
    return tmp_path / "pets.csv"


def test_identify_takes_costs_and_weights_and_writes_paths(cli, pets, tmp_path):
    (tmp_path / "costs.csv").write_text("test,cost\nwings,1\nbarks,1\nfur,10\n")
    paths = tmp_path / "paths.csv"
    options = "--test-costs", tmp_path / "costs.csv", "--weight-column", "seen", "--paths", paths
    done = cli("identify", pets, "--method", "optimal", *options)
    assert "Cost: 77. Lower bound: 77. The tree is optimal." in done.out
    assert pd.read_csv(paths).iloc[1].tolist() == ["dog", 1, 1, "barks = yes"]
    listed = cli(
        "identify", pets, "--drop", "seen", "--test-costs", "10,1,1", "--item-weights", "5,3,1,1"
    )
    assert "Cost: 77." in listed.out


def test_identify_refuses_bad_input_and_leaves_no_run(cli, pets, tmp_path):
    for options in (
        ["--test-costs", "1,-1,1,1"],
        ["--weight-column", "fur"],
        ["--item-weights", "absent.csv"],
    ):
        done = cli("identify", pets, *options, "--out", tmp_path / "run")
        assert (done.status, done.err.count("Error:")) == (2, 1)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("replies", "ending"),
    [
        ("y|yes|", "It is dog."),
        ("yes|undo|undo|maybe|no|no", "It is eel."),
        ("?|no|no|list|quit", "It is one of: cat, eel."),
        ("?|no|no|undo|undo|undo|yes|no|", "It is cat."),
    ],
)
def test_ask(cli, pets, tmp_path, monkeypatch, replies, ending):
    cli("identify", pets, "--drop", "seen", "--out", tmp_path / "run")
    monkeypatch.setattr("sys.stdin", io.StringIO(replies.replace("|", "\n") + "\n"))
    done = cli("ask", tmp_path / "run")
    assert done.status == 0
    assert done.out[done.out.rindex("It is") :].startswith(ending)


@pytest.mark.parametrize("kind", [{}, {"outcomes": 3, "unknown": 0.15}, {"is_sparse": True}])
def test_an_interview_with_skips_ends_at_the_items_that_fit_all_other_tests(kind):
    rng, kind = np.random.default_rng(0), dict(kind)
    form = sparse.csr_array if kind.pop("is_sparse", False) else naive.as_cells
    for _ in range(30):
        table = naive.random_table(rng, **kind, items=(2, 20), tests=(3, 9))
        truth = table[rng.integers(len(table))].copy()
        for test in np.flatnonzero(truth < 0):
            truth[test] = rng.choice(naive.outcomes_of(table, test))
        is_known, asked = rng.random(len(truth)) < 0.6, []
        interview = Interview(identify(form(table)))
        while interview.question is not None:
            asked.append(test := int(interview.question[1:]))
            interview.answer(str(truth[test])) if is_known[test] else interview.skip()
        fits = ((table == truth) | (table < 0))[:, is_known].all(axis=1)
        assert interview.items_left() == [str(item) for item in np.flatnonzero(fits)]
        assert len(set(asked)) == len(asked)


def check(cli, tmp_path, tree):
    (tmp_path / "table.csv").write_text("\n".join(row.rpartition(",")[0] for row in PETS.split()))
    (tmp_path / "tree.csv").write_text(tree)
    return cli("check", tmp_path / "table.csv", tmp_path / "tree.csv", "--test-costs", "10,1,1")


def test_check_prices_a_valid_tree(cli, tmp_path):
    assert "The tree is valid.\nCost: 44." in check(cli, tmp_path, TREE).out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("no,cat", "no,eel", "'cat' reaches leaf 1"),
        ("no,cat", "no,cat\n1,a,,no,eel", "Leaf 1 names item 'eel'"),
        ("3,b,,yes,hen\n", "", "no branch for item 'hen'"),
        ("wings,no", "scales,no", "no such test"),
        ("yes,hen", "maybe,hen", "cannot give"),
        ("yes,hen", "no,hen", "one outcome of its own"),
        ("b,r,", "b,3,", "cannot be reached"),
        ("b,r,", "b,,", "one node without a parent"),
        ("b,r,wings", "b,r,", "children but no test"),
        (
            "barks,yes,\nb,r,wings,no,\n1,a,,no,cat\n2,a,,yes,dog",
            ",yes,cat\na,r,,yes,dog\nb,r,wings,no,",
            "'barks' can rule",
        ),
        ("outcome", "answer", "outcome is absent"),
    ],
)
def test_check_names_the_fault(cli, tmp_path, old, new, message):
    done = check(cli, tmp_path, TREE.replace(old, new))
    assert done.status == 2
    assert message in done.err


@pytest.mark.parametrize("kind", [{}, {"outcomes": 5, "unknown": 0.2}, {"is_sparse": True}])
def test_checking_prices_any_tree_as_a_walk_does(kind):
    rng, kind = np.random.default_rng(1), dict(kind)
    form = sparse.csr_array if kind.pop("is_sparse", False) else naive.as_cells
    for _ in range(40):
        table = naive.random_table(rng, **kind, items=(1, 20))
        costs, others = rng.integers(1, 9, (2, table.shape[1]))
        tree = identify(form(table), others).tree
        key = check_tree(instance_of(form(table)).priced(costs), tree)
        assert naive.same_tree(key.tree, tree)
        assert key.cost == pytest.approx(naive.walked_cost(tree, table, costs))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_needless_question_is_paid_for_and_a_wrong_leaf_is_found(form):
    nodes = {
        "node": [0, 1, 2, 3, 4],
        "parent": [None, 0, 0, 1, 1],
        "test": ["t0", "t1", None, None, None],
        "outcome": [None, 0, 1, 0, 1],
        "item": [None, None, None, "0", "1"],
    }
    assert check_tree(instance_of(form([[0, 0], [0, 1]])), pa.table(nodes)).cost == 4
    with pytest.raises(InputError, match="Leaf 4 names item '1', which does not reach it"):
        check_tree(instance_of(form([[0, 0], [1, 1]])), pa.table(nodes))


def test_ask_needs_an_identification_run(cli, tmp_path):
    smallest_consistent([[0], [1]], [0, 1]).save(tmp_path / "run")
    assert "holds no table of items" in cli("ask", tmp_path / "run").err
