import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from sklearn import svm
from sklearn.datasets import dump_svmlight_file
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import polysep
from polysep._cli import main
from polysep._folds import stratified_folds

ROOT = Path(__file__).parents[2]
STUDENTS = np.loadtxt(ROOT / "examples/students.csv", delimiter=",")
X, Y = STUDENTS[:, :2], STUDENTS[:, 2]


class Result(NamedTuple):
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def column(self, name):
        return [row[name] for row in csv.DictReader(io.StringIO(self.out))]

    def numbers(self, name):
        return np.array(self.column(name), dtype=float)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds students.csv and named.csv."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/students.csv", ".")
    rows = (
        f"s{k},{x:g},{y:g},{'pass' if z > 0 else 'fail'}\n" for k, (x, y, z) in enumerate(STUDENTS)
    )
    Path("named.csv").write_text("name,midterm,attendance,result\n" + "".join(rows))

    def run(line, status=0):
        try:
            code = main(shlex.split(line))
        except SystemExit as stop:
            code = stop.code
        result = Result(*capsys.readouterr())
        assert code == status, result.err
        return result

    return run


def test_the_report_matches_the_estimator(run):
    model = polysep.PolynomialBoundary(3).fit(X, Y)
    facts = run("fit students.csv --degree 3 --json").json
    assert (facts["rows"], facts["classes"]) == (len(Y), [-1, 1])
    assert (facts["coef"], facts["loss"]) == (model.coef_.tolist(), model.loss_)
    assert facts["accuracy"] == model.score(X, Y)
    text = run("fit students.csv --degree 3").out
    for words in (model.equation(), f"{model.loss_:.6g}", f"{model.score(X, Y):.1%}"):
        assert words in text


def test_descent_takes_its_options(run):
    model = polysep.PolynomialBoundary(1, solver="gd", learning_rate=0.05, max_iter=70, margin=2)
    facts = run("fit students.csv --degree 1 --learning-rate .05 --iterations 70 --margin 2 --json")
    assert facts.json["coef"] == model.fit(X, Y).coef_.tolist()


def test_recall_and_names(run):
    facts = run(
        "fit students.csv --names a,b,c --features b,a --recall 1 --of -1 --cv 0 --json"
    ).json
    assert (facts["features"], facts["recall"], facts["confusion"][0][1]) == (["b", "a"], 1, 0)


def test_cross_validation_refits_the_scaling_in_each_fold(run):
    from sklearn.metrics import confusion_matrix
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    folds = PredefinedSplit(stratified_folds((Y > 0).astype(int), 4))
    peer = make_pipeline(StandardScaler(), svm.SVC(gamma=20))
    held_out = cross_val_predict(peer, X, Y, cv=folds)
    facts = run("fit students.csv --model svc --gamma 20 --cv 4 --json").json
    assert facts["cv_accuracy"] == np.mean(held_out == Y) < facts["accuracy"]
    assert facts["confusion"] == confusion_matrix(Y, held_out).tolist()
    assert facts["baseline_accuracy"] == max(np.mean(Y > 0), np.mean(Y < 0))


@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ("svc --C 3", svm.SVC(C=3)),
        ("nu-svc --nu 0.4", svm.NuSVC(nu=0.4)),
        ("svr --C 2 --epsilon 0.2", svm.SVR(C=2, epsilon=0.2)),
        ("NuSVR --C 2", svm.NuSVR(C=2)),
        ("oneclass --nu 0.2 --label 3", svm.OneClassSVM(nu=0.2)),
        ("svccv --Cs 3 --gammas 0.5 --cv 0", svm.SVC(C=3, gamma=0.5)),
    ],
)
def test_a_saved_svm_keeps_its_scaling(run, options, peer):
    peer = make_pipeline(StandardScaler(), peer).fit(X, Y)
    run(f"fit students.csv --out m --model {options}")
    result = run("predict m students.csv")
    if hasattr(peer, "decision_function"):
        np.testing.assert_allclose(result.numbers("score"), peer.decision_function(X), atol=0.02)
    else:
        np.testing.assert_allclose(result.numbers("predicted"), peer.predict(X), atol=0.02)


def test_regression(run):
    facts = run("fit students.csv --model regression --features 1 --label 2 --json").json
    np.testing.assert_allclose(facts["coef"], np.polyfit(*X.T, 1)[::-1])
    assert facts["baseline_rmse"] == pytest.approx(X[:, 1].std())
    assert facts["rmse"] < facts["cv_rmse"]


@pytest.mark.parametrize("label", ["result==pass", "result==fail"])
def test_predict_matches_by_name_and_scores_height_above_the_curve(run, label):
    coef = run(f"fit named.csv --label {label} --out m --json").json["coef"]
    Path("new.csv").write_text("ATTENDANCE;who;midterm\n80;Ann;60\n30;Bob;50\n170;Cy;-5\n")
    result = run("predict m new.csv")
    heights = [80, 30, 170] - np.polyval(coef[::-1], [60, 50, -5])
    np.testing.assert_allclose(result.numbers("score"), heights)
    assert result.column("who") == ["Ann", "Bob", "Cy"]
    assert result.column("outside_range") == ["", "", "midterm & ATTENDANCE"]
    assert ("==" in result.column("predicted")[0]) == label.endswith("pass")


def test_predict_by_position_with_or_without_the_label(run):
    run("fit students.csv --out m")
    np.savetxt("bare.txt", X)
    whole, bare = run("predict m students.csv"), run("predict m bare.txt")
    assert whole.column("score") == bare.column("score")
    assert "accuracy" in whole.err
    assert not bare.err


def test_predict_writes_text_as_text(run):
    Path("odd.csv").write_text("=a,score,c\n1,1,=1+1\n2,2,=1+1\n1,5,@x\n2,6,@x\n")
    run("fit odd.csv --model svc --probability --out m")
    Path("new.csv").write_text('who,=a,score\n"=HYPERLINK(""x"")",-1.5,1\n+Zoë,1,6\n', "utf-8")
    run("predict m new.csv --out out.csv")
    header, *rows = csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert header[:5] == ["who", "'=a", "score", "predicted", "polysep_score"]
    assert [row[:2] for row in rows] == [['\'=HYPERLINK("x")', "-1.5"], ["'+Zoë", "1"]]
    assert {row[3] for row in rows} <= {"'=1+1", "'@x"}
    assert rows[0][-1] == "'=a"


def test_dropped_rows_are_counted_and_the_rest_stay_aligned(run):
    run("fit named.csv --out m")
    lines = Path("named.csv").read_text().splitlines()
    lines[2:2] = ["gap,,50,pass", "late,60,80,"]
    Path("gaps.csv").write_text("\n".join(lines))
    assert "line 3, column 2 (midterm)" in run("fit gaps.csv", 1).err
    result = run("fit gaps.csv --drop-missing --json")
    assert (result.json["rows"], result.json["dropped_rows"]) == (len(Y), 2)
    assert "dropped 2 rows" in result.err
    clean, gaps = run("predict m named.csv"), run("predict m gaps.csv --drop-missing")
    assert gaps.column("name")[:3] == ["s0", "late", "s1"]
    assert gaps.column("score")[2:] == clean.column("score")[1:]
    assert gaps.err.splitlines()[-1] == clean.err.splitlines()[-1]


def test_libsvm_files_of_other_widths_and_first_indices(run):
    Path("train").write_text("1 0:1 2:1\n1 0:2 1:1\n-1 1:-1\n-1 0:-2 2:1\n")
    facts = run("fit train --kernel linear --out m --json").json
    assert (facts["model"], facts["standardized"]) == ("svc", False)
    (weights,), (bias,) = facts["coef"], facts["intercept"]
    Path("narrow").write_text("1 1:1\n")
    assert run("predict m narrow").numbers("score") == pytest.approx(weights[1] + bias)
    Path("wide").write_text("1 1:1 7:3\n")
    wide = run("predict m wide")
    assert (wide.column("outside_range"), "ignored" in wide.err) == (["feature 7"], True)


@pytest.mark.parametrize("filled", [0.1, 0.9])
def test_a_libsvm_file_gives_the_same_model_whether_it_is_held_dense_or_sparse(run, rng, filled):
    rows = rng.normal(size=(80, 12)).round(3) * (rng.random((80, 12)) < filled)
    labels = np.arange(80) % 2
    dump_svmlight_file(rows, labels, "data", zero_based=False)
    run("fit data --tol 1e-9 --out m")
    result, peer = run("predict m data"), svm.SVC(tol=1e-9).fit(rows, labels)
    np.testing.assert_allclose(result.numbers("score"), peer.decision_function(rows), atol=1e-5)
    assert result.numbers("feature 12").tolist() == rows[:, 11].tolist()


def test_a_libsvm_model_counts_features_that_it_has_not_seen(run):
    lines = "svm_type one_class,kernel_type rbf,gamma 0.5,nr_class 2,total_sv 1,rho 0,SV,1 1:1,"
    Path("m").write_text(lines.replace(",", "\n"))
    Path("wide").write_text("1 1:1 3:2\n")
    assert run("predict m wide").numbers("score") == pytest.approx(np.exp(-2))


def test_an_rbf_model_counts_features_that_it_has_not_seen(run):
    Path("train").write_text("1 1:1 2:1\n1 1:2\n-1 2:-1\n-1 1:-2 2:1\n")
    Path("wide").write_text("1 1:1 4:1 5:1\n")
    run("fit train --gamma 0.5 --tol 1e-9 --out m")
    X, y = polysep.read_libsvm("train", 5)
    expected = svm.SVC(gamma=0.5, tol=1e-9).fit(X.toarray(), y).decision_function([[1, 0, 0, 1, 1]])
    assert run("predict m wide").numbers("score") == pytest.approx(expected, abs=1e-6)


def test_an_exported_libsvm_model_keeps_its_own_labels_and_no_others(run):
    run("fit named.csv --model svc --out scaled")
    run("export scaled --out m.libsvm")
    scaling = Path("m.libsvm.range").read_text()
    run("fit named.csv --model svc --no-standardize --out plain")
    assert "m.libsvm.range.old" in run("export plain --out m.libsvm").err
    assert Path("m.libsvm.range.old").read_text() == scaling
    expected = run("predict plain named.csv").column("predicted")
    assert run("predict m.libsvm named.csv --features 2,3").column("predicted") == expected
    Path("m.libsvm.labels").write_text('{"0": "fail"}')
    assert "m.libsvm.labels" in run("predict m.libsvm named.csv", status=1).err


def test_export_says_what_a_thresholds_classes_mean(run):
    run("fit students.csv --names a,b,c --label 'c>0' --out m")
    assert "0 means c <= 0, and class 1 means c > 0" in run("export m --to c").err


def test_predict_refuses_columns_that_are_written_another_way(run):
    Path("marked.csv").write_text("r,a,b\n" + "".join(f"{z},{x},{y}%\n" for x, y, z in STUDENTS))
    run("fit marked.csv --label r --out marked")
    run("fit students.csv --out plain")
    Path("new.csv").write_text("a,b\n60,85%\n")
    assert "without % in training" in run("predict plain new.csv", status=1).err
    expected = run("predict marked new.csv").numbers("score")
    Path("new.csv").write_text("a,b\n60,0.85\n")
    assert run("predict marked new.csv").numbers("score") == expected
    Path("new.csv").write_text("a,b\n60,85\n")
    assert "with % in training" in run("predict marked new.csv", status=1).err
    Path("new.csv").write_text("1,60,\n")
    assert "column 3 is empty" in run("predict marked new.csv", status=1).err


def test_tune(run):
    result = run("tune named.csv --Cs 0.001,10 --gammas 0.5 --json --progress --out m --plot t.svg")
    assert result.json["best_params"] == {"C": 10, "gamma": 0.5}
    assert result.json["best_score"] == np.max(result.json["scores"])
    assert "100%" in result.err
    assert "edge" in result.err
    assert polysep.load("m").feature_names_in_.tolist() == ["midterm", "attendance"]
    degree = polysep.PolynomialBoundary("auto").fit(X, Y).degree_
    assert f"--degree {degree}," in run("tune named.csv --model boundary").out


def test_export(run):
    facts = run("fit named.csv --model svc --kernel linear --out m --json").json
    model = polysep.load("m")
    assert run("export m --format c --name grade").out == polysep.to_c(model, name="grade")
    assert f"{facts['coef'][0][1]:.12g}\\,x_{{2}}" in run("export m --to latex").out
    told = run("export m --out m.libsvm").out
    assert all(f"Wrote m.libsvm{end}" in told for end in ("", ".range", ".labels"))
    assert "m.libsvm.range" in run("predict m.libsvm named.csv", status=1).err
    Path("wide").write_text("1 1:1 3:2\n")
    assert "has 3 features" in run("predict m wide", status=1).err
    onnx = pytest.importorskip("onnx")
    run("export m --out m.onnx")
    assert onnx.load("m.onnx") == polysep.to_onnx(model)


def test_info(run):
    expected = {"version": polysep.__version__, **polysep.cpu_info()}
    assert expected.items() <= run("info --json").json.items()
    assert re.search(rf"instruction set +{expected['isa']}", run("info").out)


@pytest.mark.parametrize("command", ["", "fit", "predict", "tune", "export", "info"])
def test_help_has_examples(run, command):
    assert re.search(rf"examples:\n  polysep {command}", run(f"{command} --help").out)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit nowhere.csv", "nowhere.csv: No such file"),
        ("fit students.csv --label 3>=-5", "only one class"),
        ("fit students.csv --label 1", '--label "column 1>='),
        ("fit named.csv --features midterm", "two feature columns"),
        ("fit named.csv --model svr", "result holds text"),
        ("fit named.csv --degree -1", "degree"),
        ("fit named.csv --solver smo", "solver"),
        ("fit named.csv --C 2", "--C does not apply to --model boundary"),
        ("fit named.csv --above maybe", "the classes are fail, pass"),
        ("fit named.csv --model svc --C -1", "C must"),
        ("fit named.csv --model svc --kernel linear --C inf", "not separable.* lines "),
        ("fit named.csv --plot-loss loss.png", "add --solver gd"),
        ("fit named.csv --plot picture.csv", r"ends in \.png"),
        ("fit named.csv --out no/folder", "no folder no"),
        ("fit named.csv --out a.png --plot a.png", "two outputs"),
        ("fit named.csv --cv 1000", "more folds than"),
        ("predict named.csv named.csv", "named.csv"),
        ("export nothing", "say what to write"),
    ],
)
def test_an_error_names_its_cause_on_stderr(run, line, message):
    out, err = run(line, status=1)
    assert not out
    assert re.search(f"polysep: error: .*{message}", err, re.DOTALL)
    assert "unexpected" not in err


@pytest.mark.parametrize(
    "line",
    [
        "fit named.csv --out ./named.csv",
        "fit named.csv --plot link.png",
        "tune named.csv --out link.png",
        "predict m.range named.csv --out named.csv",
        "predict m.range named.csv --out m.range",
        "export m.range --format c --out m.range",
        "export m.range --format libsvm --out m",
    ],
)
def test_no_output_overwrites_an_input(run, line):
    run("fit named.csv --model svc --out m.range")
    os.link("named.csv", "link.png")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "would be overwritten" in run(line, status=1).err
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def test_a_picture_without_matplotlib_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "polysep._plots", raising=False)
    assert 'pip install "polysep[plot]"' in run("fit students.csv --plot a.png", status=1).err


@pytest.mark.parametrize("line", ["fit students.csv", "fit dense", "predict m dense"])
def test_a_plain_command_imports_nothing_heavy(run, line):
    Path("dense").write_text("".join(f"{z} 1:{x} 2:{y}\n" for x, y, z in STUDENTS))
    run("fit dense --out m")
    command = [sys.executable, "-X", "importtime", "-m", "polysep", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "numpy" in done.stderr
    assert not re.search(r"\| +(scipy|osqp|sklearn|pandas|matplotlib)\b", done.stderr)


def test_public_jobs(run, data_dir):
    assert run(f"fit {data_dir}/curves/ex2data1.txt --json").json["accuracy"] == 1
    teacher = f"fit {data_dir}/curves/student-mat.csv --features G1,absences --label G3>=10 --json"
    assert run(teacher).json["cv_accuracy"] > 0.83
    run(f"fit {data_dir}/libsvm/svmguide1 --gamma auto --cv 0 --out m")
    assert "(2677 of 4000 rows)" in run(f"predict m {data_dir}/libsvm/svmguide1.t").err
    result = run(f"predict {data_dir}/models/iris.svmmodel {data_dir}/models/iris.svmdata")
    expected = np.loadtxt(data_dir / "models/iris.out", skiprows=1)
    np.testing.assert_allclose(result.numbers("p(2)"), expected[:, 2], atol=1e-3)
