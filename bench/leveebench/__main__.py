"""The command line: `bench/run BENCHMARK [flags]`."""

import argparse
import sys

from leveebench import (
    change,
    functions,
    govern,
    ingest,
    jobs,
    limit,
    load,
    memory,
    opening,
    report,
    s3,
    serve,
    spill,
    stream,
    tpc,
    workspace,
    write,
)
from leveebench.process import BenchmarkError

BENCHMARKS = {
    "change": change,
    "functions": functions,
    "govern": govern,
    "ingest": ingest,
    "jobs": jobs,
    "limit": limit,
    "load": load,
    "memory": memory,
    "open": opening,
    "s3": s3,
    "serve": serve,
    "spill": spill,
    "stream": stream,
    "tpc": tpc,
    "write": write,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description="Measure Levee beside its peers.")
    commands = parser.add_subparsers(dest="benchmark", required=True)
    for name, module in BENCHMARKS.items():
        command = commands.add_parser(
            name,
            help=module.__doc__,
            description=module.__doc__,
            formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        )
        module.add_arguments(command)
        workspace.add_arguments(command)
    args = parser.parse_args()

    try:
        with workspace.prepare(args) as space:
            BENCHMARKS[args.benchmark].run(args, space)
            print(report.environment(space))
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
