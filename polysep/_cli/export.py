"""``polysep export``."""

import argparse
import os
from typing import Any

import polysep
from polysep._atomic import replacing
from polysep._checks import dense
from polysep._cli.output import check_outputs, say, tell
from polysep._cli.saved import open_saved
from polysep._summaries import innermost

SUMMARY = "write a saved model as ONNX, C, a LIBSVM model or LaTeX"
USAGE = "MODEL [--format onnx|c|libsvm|latex] [--out FILE]"
EXAMPLES = """
  polysep export guide.model --out guide.onnx
  polysep export guide.model --out guide.c --name guide
  polysep export guide.model --format libsvm --out guide.libsvm
  polysep export pass.model --format latex"""

_ENDINGS = {".onnx": "onnx", ".c": "c", ".h": "c", ".libsvm": "libsvm", ".tex": "latex"}
_PURPOSES = {
    ".range": ", the scaling: give it to svm-scale -r before svm-predict",
    ".labels": ", which maps LIBSVM's numbers to your labels",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model saved by polysep or by LIBSVM")
    add(
        "--format",
        "--to",
        type=str.lower,
        choices=["onnx", "c", "libsvm", "latex"],
        help=f"default: by the ending of --out ({' '.join(_ENDINGS)})",
    )
    add("--out", "-o", metavar="FILE", help="where to write (default for C and LaTeX: stdout)")
    add("--name", default="model", help="the prefix of the C file's functions (default: model)")


def run(args: argparse.Namespace) -> None:
    check_outputs([args.model], [args.out])
    form = args.format or _ENDINGS.get(os.path.splitext(args.out or "")[1].lower())
    if form is None:
        raise ValueError("say what to write: --format onnx, c, libsvm or latex")
    if args.out is None and form in ("onnx", "libsvm"):
        raise ValueError(f"--format {form} writes a file: name it with --out")
    saved = open_saved(args.model)
    model = saved.model
    if saved.label and saved.label.comparison and form != "latex" and hasattr(model, "classes_"):
        tell("note", "class 0 means {}, and class 1 means {}".format(*saved.label.class_names()))
    if any(saved.percentages):
        tell("note", "the model takes percentages as fractions: give it 0.85 for 85%")
    if form == "libsvm":
        check_outputs(
            [args.model], [args.out + end + old for end in _PURPOSES for old in ("", ".old")]
        )
        say(*map(_announce, polysep.write_libsvm_model(model, args.out)))
        return
    if form == "onnx":
        content = polysep.to_onnx(model).SerializeToString()
    else:
        text = polysep.to_c(model, name=args.name) if form == "c" else _latex(model) + "\n"
        if args.out is None:
            print(text, end="")
            return
        content = text.encode()
    with replacing(args.out) as file:
        file.write(content)
    say(f"Wrote {args.out}")


def _announce(path: Any) -> str:
    return f"Wrote {path}{_PURPOSES.get(os.path.splitext(path)[1], '')}"


def _latex(model: Any) -> str:
    if hasattr(model, "equation"):
        return str(model.equation(latex=True))
    if innermost(model).kernel != "linear" or len(model.intercept_) != 1:
        raise ValueError(
            "only a polynomial, or a linear SVM with at most two classes, has an equation short "
            "enough for LaTeX"
        )
    weights = dense(model.coef_)
    terms = (f" {_signed(w)}\\,x_{{{at}}}" for at, w in enumerate(weights[0].tolist(), 1) if w)
    return f"f(x) = {_signed(model.intercept_[0]).removeprefix('+ ')}{''.join(terms)}"


def _signed(number: float) -> str:
    digits, _, power = f"{abs(number):.12g}".partition("e")
    scale = f" \\times 10^{{{int(power)}}}" if power else ""
    return f"{'-' if number < 0 else '+'} {digits}{scale}"
