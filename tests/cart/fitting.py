"""Short ways to a tree from an Arrow table that holds its target."""

from distdt.cart.options import Options
from distdt.data.columns import columns_of
from distdt.fit import fit, rows_of_table


def rows_of(table, target):
    """Every column is kept, even one that looks like ids."""
    columns = columns_of(table.drop_columns(target))
    text = [f.name for f in table.schema if "string" in str(f.type) and f.name != target]
    return rows_of_table(columns, table[target], Options(), categorical=text)


def grow(rows, options):
    return fit(rows, options).tree
