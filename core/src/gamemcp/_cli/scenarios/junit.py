"""Reports scenarios as JUnit XML: a suite for each file, a case for each step."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from gamemcp._builtin.scenarios.runner import Outcome

JUNIT_MARK = b"<testsuites"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_report(runs: Sequence[tuple[str, Sequence[Outcome]]]) -> bytes:
    root = ElementTree.Element("testsuites", _counts([outcome for _, outcomes in runs for outcome in outcomes]))
    for name, outcomes in runs:
        suite = ElementTree.SubElement(root, "testsuite", {"name": _clean(name), **_counts(outcomes)})
        for number, outcome in enumerate(outcomes, 1):
            title = _clean(f"{number}. {outcome.step.id or outcome.step.tool}")
            case = ElementTree.SubElement(
                suite, "testcase", name=title, classname=_clean(name), time=f"{outcome.seconds:.3f}"
            )
            if outcome.status == "failed":
                lines = [_clean(line) for line in outcome.explanation()]
                ElementTree.SubElement(case, "failure", message=lines[0]).text = "\n".join(lines)
            elif outcome.status == "skipped":
                ElementTree.SubElement(case, "skipped", message="An earlier step failed.")
    ElementTree.indent(root)
    report: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return report


def _counts(outcomes: Sequence[Outcome]) -> dict[str, str]:
    statuses = [outcome.status for outcome in outcomes]
    return {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("failed")),
        "skipped": str(statuses.count("skipped")),
        "time": f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    }


def _clean(text: str) -> str:
    """Games print control characters, which XML cannot hold even when escaped."""
    return _NOT_XML.sub("\ufffd", text)
