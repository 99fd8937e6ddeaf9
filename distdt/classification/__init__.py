"""Classification trees: split rules, the grower, pruning and prediction."""
