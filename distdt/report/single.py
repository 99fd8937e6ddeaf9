"""Contents for runs of one tree: `fit`, `identify`, `reduce` and `minimize`."""

import numpy as np
import pyarrow as pa

from distdt.cart.metrics import Evaluation, rightly_labelled
from distdt.report.blocks import Bars, Cell, Contents, Fact, Table, View, cell, text_of
from distdt.report.charts import Chart, Point
from distdt.runs import Run
from distdt.text import at_least, at_most, listed, percent
from distdt.tree import Tree

_BARS, _CONFUSION_CLASSES = 12, 40
_REDUCTION = {
    "method": "tree", "cost": "cost", "lower_bound": "lower bound", "excess": "above C",
    "depth": "depth", "cover": "cover", "satisfied": "clauses satisfied",
}  # fmt: skip


def fit_contents(run: Run) -> Contents:
    tree, [row] = run.tree(), run.metrics.to_pylist()
    target = run.details.get("target")
    contents = Contents(
        f"Predicting {text_of(target)}" if target else "Classification tree",
        f"{tree.n_rows[0]:,} training rows, {len(tree.schema):,} columns and "
        f"{len(tree.labels):,} classes, split by the {row['solver']} solver.",
        views=[View("Tree", (None,))],
    )
    if screened_out := run.details.get("screened_out"):
        contents.lead += f" Cross-validation did better without {listed(screened_out)}."
    commonest = percent(rightly_labelled(tree)[0] / tree.weight[0], 1)
    by_weight = ", by weight" if tree.is_weighted else ""
    for column, name, remark in (
        ("test_accuracy", "Test accuracy", "on rows held out"),
        ("cv_accuracy", "Cross-validated", f"accuracy over the folds{by_weight}"),
        ("accuracy", f"Training accuracy{by_weight}", f"largest class {commonest}"),
    ):
        if row.get(column) is not None:
            contents.facts.append(Fact(name, percent(row[column], 1), remark))
    contents.facts.append(Fact("Leaves", f"{tree.n_leaves:,}", f"depth {tree.height:,}"))
    if row["solver"] == "exact":
        splits, unproven = len(tree) - tree.n_leaves, np.count_nonzero(~tree.proven)
        contents.facts.append(
            Fact("Proven best", f"{splits - unproven:,}", f"of {splits:,} splits")
        )

    if len(tree) > 1:
        caption = "Each column's share of the splits' scores, weighted by rows."
        contents.below.append(_top("Columns that matter", tree, tree.importances, ".1%", caption))
    if run.has("pruning"):
        contents.below.append(_pruning(run.table("pruning")))
    if run.has("confusion"):
        contents.tables += _test_tables(run.table("confusion"), tree)
    return contents


def identify_contents(run: Run) -> Contents:
    tree, row = run.tree(), run.metrics.to_pylist()[0]
    assert tree.items is not None
    verdict = (
        "optimal" if row["optimal"] else f"at most {at_most(100 * row['gap'])}% above the optimum"
    )
    bound = at_least(row["lower_bound"], 6)
    used = np.bincount(tree.feature[~tree.is_leaf], minlength=len(tree.schema))
    facts = [
        Fact("Cost", bound if row["optimal"] else text_of(row["cost"]), verdict),
        Fact("Lower bound", bound, "no tree costs less"),
        Fact("Mean cost", text_of(row["mean_cost"]), "of naming one item"),
        Fact("Worst cost", text_of(row["worst_cost"]), f"at most {tree.height:,} questions"),
        Fact("Tests used", f"{np.count_nonzero(used):,}", f"of {len(used):,}"),
    ]
    if n_groups := np.count_nonzero(tree.items.lengths > 1):
        facts.append(Fact("Shared leaves", f"{n_groups:,}", "no test parts their items"))
    contents = Contents(
        f"A key to {row['items']:,} items",
        f"Built by the {row['method']} method from {row['tests']:,} tests.",
        facts,
        [View("Key", (None,))],
    )
    if len(tree) > 1:
        caption = "The number of nodes that ask each test."
        contents.below += [_questions(tree), _top("Tests asked most", tree, used, ",", caption)]
    return contents


def reduce_contents(run: Run) -> Contents:
    rows, contents = run.metrics.to_pylist(), identify_contents(run)
    first = rows[0]
    contents.title = "From 3SAT to a decision tree"
    contents.lead = (
        f"A formula of {first['variables']:,} variables and {first['clauses']:,} clauses becomes "
        f"{first['items']:,} items and {first['tests']:,} tests."
    )
    contents.facts.insert(
        1, Fact("C", text_of(first["cascade_cost"]), "the optimum, if satisfiable")
    )
    contents.views = [View(f"The {row['method']} tree", (row["tree"],)) for row in rows]
    shown = [{title: row.get(name) for name, title in _REDUCTION.items()} for row in rows]
    contents.above = [Table.of("Trees", shown)]
    return contents


def minimize_contents(run: Run) -> Contents:
    [row] = run.metrics.to_pylist()
    proven = {row["objective"]: "proven least" if row["optimal"] else "not proven least"}
    return Contents(
        f"A small tree ({row['problem']})",
        f"Found by the {row['method']} method.",
        [
            Fact("Leaves", f"{row['leaves']:,}", proven.get("leaves", "")),
            Fact("Path length", f"{row['path_length']:,}", proven.get("path-length", "")),
        ],
        [View("Tree", (None,))],
    )


def _top(title: str, tree: Tree, values: np.ndarray, style: str, caption: str) -> Bars:
    order = np.argsort(-values, kind="stable")[: min(_BARS, np.count_nonzero(values))]
    names = tree.schema.names.take(order).to_pylist()
    return Bars.of(title, zip(names, values[order].tolist(), strict=True), style, caption)


def _questions(tree: Tree) -> Bars:
    assert tree.items is not None
    most = np.zeros(len(tree.labels), np.int64)
    np.maximum.at(most, tree.items.values, tree.depth[tree.items.owners])
    least = int(most.min())
    width = (int(most.max()) - least) // _BARS + 1
    counts = np.bincount((most - least) // width).tolist()
    starts = range(least, least + len(counts) * width, width)
    names = [f"{n:,}" if width == 1 else f"{n:,} to {n + width - 1:,}" for n in starts]
    caption = "How many items take each number of questions, by their longest path."
    return Bars.of("Questions for each item", zip(names, counts, strict=True), ",", caption)


def _pruning(path: pa.Table) -> Chart:
    points, chosen = [], None
    for row in reversed(path.to_pylist()):
        error, spread = 100 * row["error"], 100 * row["standard_error"]
        points.append(Point(row["leaves"], error, error - spread, error + spread))
        chosen = points[-1] if row["chosen"] else chosen
    caption = "Ringed: the smallest tree within one standard error (shaded) of the best."
    return Chart.of(
        "Pruning", {"": points}, ("leaves", "cross-validated error, %"), caption, marked=chosen
    )


def _test_tables(pairs: pa.Table, tree: Tree) -> list[Table]:
    evaluation = Evaluation.from_table(pairs, tree.labels.to_pylist())
    figures = evaluation.by_class()
    if len(figures) > _CONFUSION_CLASSES:
        return [Table.of("Test rows, by class", [one._asdict() for one in figures])]
    matrix = evaluation.matrix()
    rows = [
        [
            cell(one.label),
            *(
                cell(count or None, count / max(one.rows, 1) * (1 if other == place else -1))
                for other, count in enumerate(matrix[place].tolist())
            ),
            *(
                Cell("" if share is None else percent(share, 1), True)
                for share in (one.recall, one.precision, one.f1)
            ),
        ]
        for place, one in enumerate(figures)
    ]
    header = ["true class", *map(text_of, evaluation.labels), "recall", "precision", "F1"]
    return [Table("Test rows", header, rows, "Each row is a true class, by predicted class.")]
