"""A slow reading of printed rules, as a person would follow them."""

import datetime
import operator
import re
from decimal import Decimal

OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def labels_by_rules(text, table):
    """For each row, the label of the one rule that it meets."""
    rules = [
        ([parsed(clause, table.column_names) for clause in premise.split(" AND ")], label)
        for premise, label in re.findall(r"^IF (.*) THEN (.*) \(", text, re.MULTILINE)
    ]
    labels = []
    for row in table.to_pylist():
        (label,) = (label for clauses, label in rules if all(holds(row) for holds in clauses))
        labels.append(label)
    return labels


def parsed(clause, names):
    clause = clause[1:-1] if clause.startswith("(") else clause
    name = max((name for name in names if re.search(f"(^| ){re.escape(name)} ", clause)), key=len)
    before, _, demand = clause.partition(f"{name} ")
    takes_missing = demand.endswith(("or missing", "is missing")) or (
        demand.startswith(("!=", "not in")) and not demand.endswith("not missing")
    )
    demand = re.sub(" (or|and not) missing$", "", demand)

    def holds(row):
        cell = row[name]
        if cell is None or cell != cell:
            return takes_missing
        if demand.startswith("is "):
            return demand == "is not missing"
        sign, _, text = demand.replace("not in", "!=", 1).partition(" ")
        if sign not in OPERATORS:
            values = re.findall(r'"([^"]*,[^"]*)"|([^,{} ][^,{}]*)', text)
            return any(is_written(cell, a or b) for a, b in values) == (sign != "!=")
        if before:
            low, low_sign = before.strip().rsplit(" ", 1)
            if not OPERATORS[low_sign](*comparable(low, cell)):
                return False
        return OPERATORS[sign](*comparable(text, cell)[::-1])

    return holds


def is_written(cell, text):
    if isinstance(cell, bool | str | datetime.date):
        return text == (str(cell).lower() if isinstance(cell, bool) else str(cell))
    return Decimal(text) == Decimal(str(cell))


def comparable(text, cell):
    if isinstance(cell, datetime.time):
        return datetime.time.fromisoformat(text), cell
    if isinstance(cell, datetime.date):
        return datetime.datetime.fromisoformat(text), datetime.datetime.fromisoformat(str(cell))
    return float(text), float(cell)
