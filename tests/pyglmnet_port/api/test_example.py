"""The script examples/sparse_recovery.py."""

import runpy

import numpy as np

from tests.support.reference import ROOT


def test_example_recovers_true_support(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "sparse_recovery.py"), run_name="__main__")
    rows = [line.split()[-3:] for line in capsys.readouterr().out.splitlines()[1:5]]
    ridge, lasso, _, relaxed = np.array(rows, dtype=float)
    assert lasso[0] == 5
    assert relaxed[:2].tolist() == [5, 0]
    assert relaxed[2] < lasso[2] < ridge[2] / 10
    assert (tmp_path / "sparse_recovery.png").exists()
