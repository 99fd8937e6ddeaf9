import datetime
import json
import math
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest

from distdt.drawing import FORMATS, draw, notebook_svg
from distdt.errors import InputError
from tests.drawing.trees import AWKWARD, awkward, chain, predictions, tree_of, woods


def test_text():
    assert draw(woods()).splitlines() == [
        "8 rows",
        "├─ wood in {ash, elm} or missing → keep (100% of 4 rows)",
        "└─ wood = oak",
        "   ├─ age < 35 → keep (100% of 2 rows)",
        "   └─ age >= 35 or missing → fell (100% of 2 rows)",
    ]


def test_depth_marks_where_the_tree_goes_on():
    assert draw(woods(), depth=1).endswith("└─ wood = oak → fell (50% of 4 rows) ...")
    assert draw(woods(), "rules", depth=0) == "ALWAYS keep (75% of 8 rows) ..."


def test_key():
    assert draw(woods(), "key").splitlines() == [
        "1. wood",
        "     in {ash, elm} or missing ... keep (100% of 4 rows)",
        "     oak ....................... go to 2",
        "",
        "2. age  (from 1)",
        "     < 35 ...................... keep (100% of 2 rows)",
        "     >= 35 or missing .......... fell (100% of 2 rows)",
    ]


def holds(condition, row):
    """A slow reading of one printed condition."""
    text = condition.strip("()")
    (name,) = (word for word in text.split() if word in row)
    if row[name] is None:
        return text.endswith(("or missing", "is missing"))
    text = text.removesuffix(" or missing")
    if " is " in text:
        return text.endswith("not missing")
    if isinstance(row[name], str):
        return row[name] in re.findall(r"v\d", text)
    return eval(text, {}, row)


@pytest.mark.parametrize("seed", range(10))
def test_each_training_row_meets_one_rule_which_gives_its_prediction(seed):
    rng = np.random.default_rng(seed)
    table = pa.table(
        {
            "a": pa.array(rng.integers(30, size=80) / 10, mask=rng.random(80) < 0.2),
            "b": pa.array(rng.integers(5, size=80), mask=rng.random(80) < 0.3),
            "c": pa.array(rng.choice(["v1", "v2", "v3", "v4"], 80), mask=rng.random(80) < 0.2),
            "y": rng.choice(["p", "q", "r"], 80),
        }
    )
    tree = tree_of(table)
    rules = re.findall(r"IF (.*) THEN (\w)", draw(tree, "rules"))
    assert len(rules) == tree.n_leaves
    for row, prediction in zip(table.to_pylist(), predictions(tree, table), strict=True):
        met = [label for text, label in rules if all(holds(c, row) for c in text.split(" AND "))]
        assert met == [prediction]


@pytest.mark.parametrize(
    "pair", [(1e-9, 2e-9), (1700000000, 1700000001), (0.2, 0.4), (1.0, math.nextafter(1.0, 2))]
)
def test_a_printed_threshold_separates_the_values(pair):
    condition = re.search("IF (.*) THEN 0", draw(tree_of({"x": pair, "y": [0, 1]}), "rules"))[1]
    assert len(condition) < 20
    assert [eval(condition, {"x": x}) for x in pair] == [True, False]


def test_dates_are_shown_as_dates():
    days = [datetime.date(2024, 3, day) for day in (1, 3, 4)]
    text = draw(tree_of({"day": days, "y": ["a", "b", "c"]}), "rules")
    assert "IF 2024-03-02 <= day < 2024-03-03 12:00 THEN b" in text


@pytest.mark.parametrize("format", FORMATS)
def test_a_chain_of_depth_2999_is_drawn_whole_in_linear_space(format):
    drawing = draw(chain(), format)
    assert all(f" {x}.5" in drawing for x in (0, 1500, 2998))
    assert len(drawing) < 1500 * 3000


@pytest.mark.parametrize("format", FORMATS)
def test_a_single_leaf(format):
    assert "only" in draw(tree_of({"x": [1, 2], "y": ["only", "only"]}), format)


def test_svg_keeps_text_as_text():
    tree = awkward()
    texts = list(ElementTree.fromstring(draw(tree, "svg")).itertext())
    assert set(AWKWARD) <= set(texts)
    assert f"{tree.schema.name(0)} = </script>" in texts


def test_control_characters_are_spelled_out():
    tree = tree_of({"x": ["a\x1b[2J", "b\nc"], "y": ["p\0", "q"]})
    assert "x = a\\x1b[2J → p\\x00" in draw(tree)
    assert "x = b\\nc" in ElementTree.fromstring(draw(tree, "svg")).itertext()


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_the_text_intact():
    tree = awkward()
    output = subprocess.check_output(["dot", "-Tjson"], input=draw(tree, "dot").encode())
    graph = json.loads(output)
    drawn = {
        step.get("text") for part in graph["objects"] + graph["edges"] for step in part["_ldraw_"]
    }
    assert {tree.schema.name(0), *(f"= {value}" for value in AWKWARD[:-1])} <= drawn


def test_a_notebook_gets_a_picture_of_the_top_levels():
    assert notebook_svg(chain()).count("<g ") == 39
    assert draw(woods(), "svg")._repr_svg_().startswith("<svg")
    assert draw(woods())._repr_svg_() is None


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="no format 'png'"):
        draw(woods(), "png")
    with pytest.raises(InputError, match="0 or more"):
        draw(woods(), depth=-1)
