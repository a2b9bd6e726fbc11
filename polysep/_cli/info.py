"""``polysep info``."""

import argparse
import sys

import numpy as np

import polysep
from polysep._cli.output import say, say_json

SUMMARY = "show the version, the instruction set and the number of threads"
USAGE = "[--json]"
EXAMPLES = """
  polysep info
  POLYSEP_ISA=baseline OMP_NUM_THREADS=1 polysep info --json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    facts = {"version": polysep.__version__, **polysep.cpu_info()}
    facts |= {"python": sys.version.split()[0], "numpy": np.__version__}
    if args.json:
        say_json(facts)
    else:
        titles = ("polysep version", "instruction set", "threads", "Python", "NumPy")
        say(*(f"{title:<17}{value}" for title, value in zip(titles, facts.values(), strict=True)))
