"""The constructions behind Adler and Heeringa's lower bounds, and solvers for ConDT and MinDT."""

from distdt.hardness.formulas import Formula
from distdt.hardness.functions import boolean_tree, counterexample, equivalent
from distdt.hardness.minimizing import Smallest, smallest_consistent, smallest_equivalent
from distdt.hardness.products import xor_factors, xor_power, xor_product
from distdt.hardness.reduction import Reduction, least_gap
from distdt.hardness.sat5 import planted, to_3sat5, unsatisfiable, violation

__all__ = [
    "Formula",
    "Reduction",
    "Smallest",
    "boolean_tree",
    "counterexample",
    "equivalent",
    "least_gap",
    "planted",
    "smallest_consistent",
    "smallest_equivalent",
    "to_3sat5",
    "unsatisfiable",
    "violation",
    "xor_factors",
    "xor_power",
    "xor_product",
]
