"""``polysep fit``."""

import argparse
from typing import Any

import polysep
from polysep._cli import models, options, report, validation
from polysep._cli.data import add_data_arguments, is_libsvm, read_training_data
from polysep._cli.output import check_outputs, check_pictures, picture, say, say_json, tell
from polysep._cli.saved import save_model
from polysep._tables.table import Table

SUMMARY = "fit a model to a file, and report how well it does"
USAGE = "DATA [--model NAME] [--features A,B] [--label C] [--out MODEL] [--plot PICTURE] [options]"
EXAMPLES = """
  polysep fit students.csv --names midterm,attendance,result --plot boundary.png
  polysep fit student-mat.csv --features G1,absences --label "G3>=10" --out pass.model
  polysep fit students.csv --solver gd --iterations 20000 --plot-loss loss.png
  polysep fit students.csv --model svc --C 10 --plot svm.png
  polysep fit heights.csv --model regression --degree 2 --json
  polysep fit svmguide1 --standardize --probability --out guide.model"""
_BAND_HELP = "add a bootstrap confidence band to a boundary's picture (default level: 0.95)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--model",
        type=models.model_name,
        choices=list(models.ESTIMATORS),
        metavar="NAME",
        help=f"{', '.join(models.ESTIMATORS)} (default: boundary; svc for a LIBSVM file)",
    )
    add("--out", "-o", metavar="MODEL", help="save the model")
    add("--plot", metavar="PICTURE", help="draw the model and the data, as PNG, SVG or PDF")
    add("--plot-loss", metavar="PICTURE", help="draw the loss at each step of --solver gd")
    add("--band", type=float, nargs="?", const=0.95, metavar="LEVEL", help=_BAND_HELP)
    add("--cv", type=int, metavar="FOLDS", help="cross-validate (default: 5 if cheap; 0: never)")
    add("--json", action="store_true", help="print the report as one JSON object")
    add_data_arguments(parser, "default: all numeric ones", "default: the last column")
    add = options.add_model_arguments(parser)
    add("--recall", type=float, metavar="SHARE", help="shift the boundary to catch this share")
    add("--of", metavar="CLASS", help="the class that --recall is about (default: the second)")


def _check_options(args: argparse.Namespace, kind: str) -> None:
    check_outputs([args.data], [args.out, args.plot, args.plot_loss])
    check_pictures(args.plot, args.plot_loss)
    for option in ("band", "recall"):
        if getattr(args, option) is not None and kind != "boundary":
            raise ValueError(f"--{option} does not apply to --model {kind}")
    if args.band is not None and not args.plot:
        raise ValueError("--band is part of the picture: add --plot")
    if args.band is not None and args.recall is not None:
        raise ValueError("--band is about the fitted curve, not one that --recall has shifted")
    if args.of is not None and args.recall is None:
        raise ValueError("--of names the class for --recall, which is not given")
    if args.plot_loss and args.solver != "gd" and (args.solver or args.learning_rate is None):
        raise ValueError("--plot-loss draws the steps of descent: add --solver gd")
    if args.cv is not None and (args.cv < 0 or args.cv == 1):
        raise ValueError(f"--cv takes 2 folds or more, or 0 for none; got {args.cv}")
    if args.cv and kind == "oneclass":
        raise ValueError("--cv does not apply to --model oneclass, which has no labels to check")


def run(args: argparse.Namespace) -> None:
    kind = args.model or ("svc" if is_libsvm(args) else "boundary")
    _check_options(args, kind)
    table, memo = read_training_data(args, labelled=kind != "oneclass")
    models.prepare(table, kind)
    make = models.model_maker(args, kind, table, **{"keep_history": True} if args.plot_loss else {})
    if args.recall is not None:
        wanted = max(table.y.tolist()) if args.of is None else models.find_class(table, args.of)

    def train(rows: Table) -> Any:
        model = models.fit_model(make(), rows)
        if args.recall is None:
            return model
        return model.shift_to_recall(rows.X, rows.y, args.recall, wanted)

    model = train(table)
    facts = report.describe(model, kind, table)
    facts |= validation.assess(model, kind, table, train, args.cv)
    if args.recall is not None:
        found = model.predict(table.X[table.y == wanted]) == wanted
        facts |= {"recall": found.mean(), "recall_of": wanted}
    _advise(model, facts, table, memo)

    if args.out:
        save_model(model, table, memo, args.out)
    _draw(model, table, args)
    if args.json:
        say_json(facts)
    else:
        say(*report.as_text(facts, table, [args.out, args.plot, args.plot_loss]))


def _draw(model: Any, table: Table, args: argparse.Namespace) -> None:
    if args.plot:
        with picture(args.plot) as ax:
            polysep.plot(model, table, ax=ax, band=args.band)
    if args.plot_loss:
        with picture(args.plot_loss) as ax:
            polysep.plot(model, ax=ax, kind="loss")


def _advise(model: Any, facts: report.Facts, table: Table, memo: dict[str, Any]) -> None:
    kind = facts["model"]
    if "cv_accuracy" in facts and facts["accuracy"] > facts["cv_accuracy"] + 0.1:
        remedy = {"boundary": " or a lower --degree", "svc": " or polysep tune"}.get(kind, "")
        tell("note", f"the model does far worse on new rows; try fewer --features{remedy}")
    if kind != "boundary" or "recall" in facts:
        return
    if 1 - facts["accuracy"] > 0.6 * (1 - facts["baseline_accuracy"]):
        tell("note", "this curve gains little on guessing; --model svc can follow any shape")
    if table.X.shape[1] == 2 and model.margin_is_capped_ and model.degree_:
        x, y = report.feature_names(table)
        swap = ",".join(map(str, (y, x) if memo.get("named") else memo.get("columns", [])[::-1]))
        how = f': --features "{swap}"' if swap else ""
        tell("note", f"{x} decides far more than {y}, so swapping the columns may read better{how}")
