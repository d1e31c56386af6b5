import runpy

from tests.support.reference import ROOT, assert_prints, load_fixture, use_r_row_numbers


def test_the_example_prints_what_r_prints(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with use_r_row_numbers():
        runpy.run_path(str(ROOT / "examples" / "workflows.py"))
    assert_prints(capsys.readouterr().out, load_fixture("workflows") + "\n")
    assert len(list(tmp_path.glob("plots/*.png"))) == 4
