import datetime
import json
import math
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from distdt import TreeClassifier
from distdt.drawing import FORMATS, draw, notebook_svg, summary_text
from distdt.errors import InputError
from tests.drawing.trees import AWKWARD, awkward, chain, tree_of, woods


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


@pytest.mark.parametrize(
    "pair", [(1e-9, 2e-9), (1700000000, 1700000001), (0.2, 0.4), (1.0, math.nextafter(1.0, 2))]
)
def test_a_printed_threshold_separates_the_values(pair):
    condition = re.search("├─ (.*) → 0", draw(tree_of({"x": pair, "y": [0, 1]})))[1]
    assert len(condition) < 20
    assert [eval(condition, {"x": x}) for x in pair] == [True, False]


def test_a_share_of_rows_is_of_rows_and_a_rare_class_shows():
    X, y = [[0]] * 10, ["bad"] * 3 + ["good"] * 7
    assert (
        draw(TreeClassifier(class_weight={"bad": 5}).fit(X, y).tree_)
        == "bad (68% by weight, 10 rows)"
    )
    shown = [draw(tree_of({"x": [0] * 5000, "y": np.arange(5000) < n})) for n in (2, 20)]
    assert shown == ["false (99.96% of 5,000 rows)", "false (99.6% of 5,000 rows)"]


@pytest.mark.parametrize("branching", ["binary", "multiway"])
def test_a_summary_is_short_however_many_and_long_the_values(branching):
    x = [f"{n}{'.' * 1000}" for n in range(2000)]
    tree = tree_of({"x": x, "y": np.arange(2000) % 2}, branching=branching)
    assert len(summary_text(tree, 31)) < 10_000


def test_dates_are_shown_as_dates():
    days = [datetime.date(2024, 3, day) for day in (1, 3, 4)]
    text = draw(tree_of({"day": days, "y": ["a", "b", "c"]}), "rules")
    assert "IF (2024-03-02 <= day < 2024-03-03 12:00 or missing) THEN b" in text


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
