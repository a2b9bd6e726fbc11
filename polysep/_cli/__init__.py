"""The ``polysep`` command. Each subcommand is a module with ``add_arguments`` and ``run``."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from polysep import __version__
from polysep._cli.output import tell

_COMMANDS = ("fit", "predict", "tune", "export", "info")
_EXAMPLES = """examples:
  polysep fit grades.csv --plot boundary.png --out grades.model
  polysep predict grades.model next-term.csv --out forecast.csv
  polysep tune svmguide1 --standardize --plot search.png --out guide.model
  polysep export guide.model --out guide.onnx

`polysep COMMAND --help` lists a command's options."""


def _parser(names: Sequence[str]) -> argparse.ArgumentParser:
    as_written = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "polysep",
        description="Fit polynomial boundaries and support vector machines to your files.",
        epilog=_EXAMPLES,
        formatter_class=as_written,
    )
    parser.add_argument("--version", action="version", version=f"polysep {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name in names:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(
            name,
            help=module.SUMMARY,
            usage=f"polysep {name} {module.USAGE}",
            description=module.SUMMARY,
            epilog=f"examples:{module.EXAMPLES}",
            formatter_class=as_written,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory. {error}"
    if isinstance(error, ValueError | OSError | ImportError | ArithmeticError):
        return str(error)
    return f"unexpected {type(error).__name__}: {error}"


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    parser = _parser([name for name in argv[:1] if name in _COMMANDS] or _COMMANDS)
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help(sys.stderr)
        return 2
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: tell("warning", str(message))
            # The commands match columns by name themselves, and then pass plain arrays.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            args.run(args)
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        tell("error", "interrupted")
        return 130
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        tell("error", _explain(error))
        return 1
    return 0
