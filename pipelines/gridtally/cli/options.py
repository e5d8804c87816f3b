"""Flags that several commands share."""

import argparse
import os


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 up, not {text!r}")
    return int(text)


def add_run_number(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", type=positive, metavar="N", help="a run's number (default: the latest)")


def add_compute_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive, metavar="N", help="use at most this many cores (default: all)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="send the batches to this Dask scheduler")


def prepare_engines(options: argparse.Namespace) -> None:
    """Must come before polars is imported, which fixes its thread count."""
    if options.threads:
        os.environ["POLARS_MAX_THREADS"] = str(options.threads)
