"""``polysep tune``."""

import argparse
from typing import Any

import polysep
from polysep._cli import models, options, report, validation
from polysep._cli.data import add_data_arguments, read_training_data
from polysep._cli.output import check_outputs, check_pictures, picture, progress_bar, say, say_json
from polysep._cli.saved import save_model
from polysep._summaries import score_grid, short

SUMMARY = "choose an SVC's C and gamma, or a boundary's degree, by cross-validation"
USAGE = "DATA [--model NAME] [--features A,B] [--label C] [--out MODEL] [--plot PICTURE] [options]"
EXAMPLES = """
  polysep tune svmguide1 --standardize --plot search.png --out guide.model
  polysep tune students.csv --Cs 0.1,1,10,100 --gammas 0.01,0.1,1 --cv 10
  polysep tune student-mat.csv --model boundary --features G1,absences --label "G3>=10\""""

type Entries = list[tuple[str, str]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--model",
        type=models.model_name,
        choices=["svc", "boundary"],
        default="svc",
        metavar="NAME",
        help="svc (default) or boundary",
    )
    add("--out", "-o", metavar="MODEL", help="save the best model, fitted to all rows")
    add("--plot", metavar="PICTURE", help="draw the scores: a heat map, or a curve over the degree")
    add("--cv", type=int, metavar="FOLDS", help="the folds of an SVC's search (default: 5)")
    add("--json", action="store_true", help="print the report as one JSON object")
    add(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="show a progress bar (default: on a terminal)",
    )
    add_data_arguments(parser, "default: all numeric ones", "default: the last column")
    unused = ("C", "gamma", "nu", "epsilon", "learning_rate")
    options.add_model_arguments(parser, without=unused)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.data], [args.out, args.plot])
    check_pictures(args.plot)
    is_svc = args.model == "svc"
    kind = "svccv" if is_svc else args.model
    if not is_svc and (args.cv is not None or args.degree not in (None, "auto")):
        raise ValueError(f"--cv and --degree do not apply to the search of --model {kind}")
    table, memo = read_training_data(args, labelled=True)
    models.prepare(table, kind)
    fixed = {"cv": 5 if args.cv is None else args.cv} if is_svc else {"degree": "auto"}
    model = models.model_maker(args, kind, table, **fixed)()
    with progress_bar(args.progress) as progress:
        models.fit_model(model, table, **{"progress": progress} if is_svc else {})

    found, entries = _grid_report(model, args.scoring) if is_svc else _degree_report(model)
    facts = report.describe(model, args.model, table) | found
    facts |= validation.assess(model, kind, table, None, folds=0)
    if args.out:
        save_model(model, table, memo, args.out)
    if args.plot:
        with picture(args.plot) as ax:
            polysep.plot(model, ax=ax, kind="tuning")
    if args.json:
        say_json(facts)
    else:
        say(*report.as_text(facts, table, [args.out, args.plot], entries))


def _grid_report(search: Any, scoring: str | None) -> tuple[dict[str, Any], Entries]:
    Cs, gammas, scores = score_grid(search)
    facts = {"best_params": search.best_params_, "best_score": search.best_score_}
    facts |= {"Cs": Cs, "gammas": search.gammas_, "scores": scores, "on_edge": search.on_edge_}
    cells = [[f"{score:.4f}" for score in row] for row in scores]
    corner = "C \\ gamma" if len(search.gammas_) else "C"
    grid = report.grid_lines(corner, list(map(short, gammas)), list(map(short, Cs)), cells)
    best = " ".join(f"--{name} {value:.6g}" for name, value in search.best_params_.items())
    return facts, [
        ("Search", f"{scoring or 'accuracy'}, cross-validated in {search.n_splits_} folds"),
        *(("", line) for line in grid),
        ("Best", f"{search.best_score_:.4f} at {best}"),
    ]


def _degree_report(model: Any) -> tuple[dict[str, Any], Entries]:
    means, errors = model.degree_scores_.T
    degrees = list(range(len(means)))
    facts = {
        "best_params": {"degree": model.degree_},
        "best_score": means[model.degree_],
    }
    facts |= {"degrees": degrees, "scores": means, "standard_errors": errors}
    cells = [[f"{mean:.4f}", f"{error:.4f}"] for mean, error in zip(means, errors, strict=True)]
    grid = report.grid_lines(
        "degree", ["accuracy", "standard error"], list(map(str, degrees)), cells
    )
    return facts, [
        ("Search", "cross-validated"),
        *(("", line) for line in grid),
        ("Best", f"--degree {model.degree_}, the simplest within one standard error of the best"),
    ]
