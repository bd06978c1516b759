"""Prints the measurements as Markdown tables."""

import argparse
import gc
from pathlib import Path

from . import duplicates, history, jobs, parsing

JOBS = {
    job.__name__: job
    for job in (jobs.inbox, jobs.accept, jobs.send, jobs.sync, jobs.dashboard, jobs.brief)
}
SIZES = {
    job.__name__: job
    for job in (
        history.history,
        history.long_history,
        history.catching_up,
        history.measuring,
        history.repositories,
    )
}


def main():
    everything = [*JOBS, *SIZES, "parsing"]
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument(
        "--duplicates", type=Path, metavar="FILE", help="Measure only `similar`, on these reports."
    )
    given = parser.parse_args()
    if given.duplicates:
        print_duplicates(duplicates.measure(given.duplicates))
        return
    chosen = given.only
    if timed := [job for name, job in JOBS.items() if name in chosen]:
        print_jobs(timed)
    if sized := [job for name, job in SIZES.items() if name in chosen]:
        print_findings(sized)
    if "parsing" in chosen:
        print_parsing()


def print_jobs(timed):
    heading("Work", "Baseline", "Melange", "Ratio", "CPU", "Peak memory", "Target", "Holds")
    for row in (row for job in timed for row in job()):
        cells(
            row.work,
            cost(row.baseline) if row.baseline else "",
            cost(row.melange),
            ratio(row.melange.seconds / row.baseline.seconds) if row.baseline else "",
            f"{row.melange.cpu_seconds:.2f} s",
            f"{row.melange.megabytes:.0f} MB",
            row.target,
            "yes" if row.holds else "**no**",
        )
    print()


def print_findings(sized):
    heading("Work", "Result", "Target", "Holds")
    for *texts, holds in (finding for job in sized for finding in job()):
        cells(*texts, "yes" if holds else "**no**")
    print()


def print_duplicates(tally):
    heading("Reports", "Count", "Share")
    for name, count, of in (
        ("Duplicates with an original in the top five", tally.found, tally.duplicates),
        ("Duplicates that are warned of an original", tally.warned, tally.duplicates),
        ("Others that get a warning", tally.falsely_warned, tally.others),
    ):
        cells(name, f"{count:,} of {of:,}", f"{count / max(1, of):.0%}")


def print_parsing():
    # Or the collector's walks through what the other jobs left behind would count as parsing.
    gc.freeze()
    sizes = parsing.SIZES
    heading("Text", *(f"{size // 1024:,} KiB" for size in sizes), "Growth per character", "Linear")
    for name, make in parsing.TEXTS.items():
        times = [parsing.seconds_to_read(make(size)) for size in sizes]
        growth = times[-1] / sizes[-1] / (times[0] / sizes[0])
        linear = "yes" if growth <= parsing.MOST_GROWTH else "**no**"
        cells(name, *(f"{each * 1000:,.0f} ms" for each in times), f"{growth:.1f}", linear)


def cost(run):
    requests = f", {run.requests} request{'s' * (run.requests > 1)}" if run.requests else ""
    return f"{run.seconds:.2f} s{requests}"


def ratio(ours):
    return f"{1 / ours:.1f} times faster" if ours < 1 else f"{ours:.1f} times as long"


def heading(*names):
    cells(*names)
    print("|---" * len(names) + "|")


def cells(*values):
    print(f"| {' | '.join(values)} |", flush=True)


main()
