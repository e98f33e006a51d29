"""Runs the real protocol on this machine, records what each party sees, and checks that it reveals nothing.

The exit status is 0 only if every check holds. A sound system fails less than once in a million runs.
"""

import argparse
import json
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path

from hushmove_server.model import Model
from hushmove_tools import city
from hushmove_tools.audit.checks import audit
from hushmove_tools.audit.finding import Finding

_INDENT = " " * 8


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, default=city.MODEL, metavar="FILE", help="your own model (default: the demo's)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def run(args: argparse.Namespace) -> int:
    model, stream = Model.load(args.model), sys.stderr if args.json else sys.stdout
    print(f"Auditing a model of {model.plan.places:,} places on invented visits.\n", file=stream, flush=True)
    findings = []
    for finding in audit(model):
        findings.append(finding)
        print(_describe(finding), file=stream, flush=True)
    failed = sum(not finding.holds for finding in findings)
    print(f"\n{_verdict(failed, len(findings))}", file=stream)
    if args.json:
        print(json.dumps({"holds": not failed, "checks": list(map(asdict, findings))}, indent=2))
    return 1 if failed else 0


def _describe(finding: Finding) -> str:
    detail = textwrap.fill(finding.detail, 100, initial_indent=_INDENT, subsequent_indent=_INDENT)
    return f"{'holds' if finding.holds else 'FAILS':{len(_INDENT)}}{finding.claim}\n{detail}"


def _verdict(failed: int, total: int) -> str:
    if failed:
        return (
            f"{failed} of {total} checks failed. That is not bad luck: do not trust this build with visits."
        )
    return f"All {total} checks hold. docs/threat-model.md says what no audit can show."
