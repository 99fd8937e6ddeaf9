import numpy as np
import pyarrow as pa
import pytest

import distdt
from distdt.data.datasets import load_dataset
from distdt.data.writing import write_table

CAR = load_dataset("car").table


def with_noise(table, *widths):
    for width in widths:
        values = np.random.default_rng(width).integers(width, size=len(table))
        table = table.append_column(f"noise{width}", pa.array([f"v{value}" for value in values]))
    return table


def fitted(table, **options):
    model = distdt.TreeClassifier(**{"ccp_alpha": "cv"} | options)
    return model.fit(table.drop_columns("class"), table["class"])


@pytest.mark.parametrize("widths", [(30,), (300,), tuple(range(20, 110, 10))])
def test_columns_of_noise_are_left_out_and_accuracy_is_kept(widths):
    model = fitted(with_noise(CAR, *widths))
    assert model.screened_out_ == [f"noise{width}" for width in widths]
    assert not model.feature_importances_[6:].any()
    assert model.pruning_path_.errors.min() < 0.03


def test_a_useful_column_of_many_values_stays_while_noise_goes():
    pairs = [f"{a} {b}" for a, b in zip(*CAR.select([0, 1]).to_pydict().values(), strict=True)]
    table = CAR.drop_columns(["buying", "maint"]).append_column("prices", pa.array(pairs))
    assert fitted(table).screened_out_ == []
    assert fitted(with_noise(table, 100)).screened_out_ == ["noise100"]


def test_a_given_price_screens_nothing():
    model = fitted(with_noise(CAR, 300), ccp_alpha=0.001)
    assert (model.screened_out_, model.pruning_path_) == ([], None)
    assert model.feature_importances_[-1] > 0


def test_screening_ignores_workers():
    table = with_noise(CAR, 30, 100)
    assert distdt.q_tree(fitted(table).tree_, fitted(table, n_jobs=2).tree_) == 1


def test_the_command_names_what_it_left_out_and_needs_no_such_column_later(cli, tmp_path):
    write_table([with_noise(CAR, 300)], tmp_path / "noisy.csv")
    run = tmp_path / "run"
    outcome = cli("fit", tmp_path / "noisy.csv", "--target", "class", "--prune", "cv", "--out", run)
    assert "did better without 'noise300'" in outcome.out
    model = distdt.load(run)
    assert model.screened_out_ == ["noise300"]
    assert model.score(CAR.drop_columns("class"), CAR["class"].to_pylist()) > 0.97
