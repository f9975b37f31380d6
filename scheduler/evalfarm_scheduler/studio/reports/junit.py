"""`junit.xml`: a suite for each eval, and a test case for each attempt."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunRecord
from evalfarm.core.text import clean, one_line
from evalfarm.core.wording import cell_name

_TAGS = {"fail": "failure", "error": "error", "cancelled": "skipped"}


def junit_xml(record: RunRecord, out_dir: Path) -> bytes:
    by_eval = defaultdict(list)
    for attempt in record.attempts:
        by_eval[attempt.eval].append(attempt)
    root = Element("testsuites", name=clean(record.project))
    for name, attempts in by_eval.items():
        _suite(root, record, name).extend(_case(attempt, record.project, out_dir) for attempt in attempts)
    if record.problems:  # a refused run's attempts are all skipped, which alone would look green
        suite = _suite(root, record, "evalfarm")
        for number, problem in enumerate(record.problems, 1):
            case = SubElement(suite, "testcase", name=f"the run can start #{number}", classname="evalfarm")
            _verdict(case, "error", "refused", [problem])
    for element in (root, *root):
        _add_totals(element)
    indent(root)
    xml: bytes = tostring(root, "utf-8", xml_declaration=True)
    return xml + b"\n"


def _suite(root: Element, record: RunRecord, name: str) -> Element:
    suite = SubElement(
        root, "testsuite", name=clean(name), timestamp=f"{record.created_at:%Y-%m-%dT%H:%M:%S}"
    )
    SubElement(SubElement(suite, "properties"), "property", name="run", value=record.id)
    return suite


def _case(attempt: AttemptRecord, project: str, out_dir: Path) -> Element:
    case = Element(
        "testcase",
        name=clean(f"{cell_name(attempt)} #{attempt.number}"),
        classname=clean(f"{project}.{attempt.eval}"),
        time=f"{attempt.seconds:.3f}",
    )
    if attempt.outcome != "pass":
        output = [f"The app's last output:\n{attempt.app_output}"] if attempt.app_output else []
        _verdict(case, _TAGS[attempt.outcome], attempt.cause, [attempt.reason or attempt.outcome, *output])
    # CI servers act on these lines, so nothing that an agent printed goes in here.
    shots = (out_dir / attempt.dir / shot.path for shot in attempt.artifacts if shot.kept)
    if attachments := "\n".join(f"[[ATTACHMENT|{shot}]]" for shot in shots):
        SubElement(case, "system-out").text = clean(attachments)
    return case


def _verdict(case: Element, tag: str, cause: str | None, paragraphs: Sequence[str]) -> None:
    verdict = SubElement(case, tag, message=one_line(paragraphs[0]))
    if tag != "skipped":
        verdict.set("type", clean(cause or tag))
        verdict.text = clean("\n\n".join(paragraphs))


def _add_totals(element: Element) -> None:
    tags = Counter(inner.tag for inner in element.iter())
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    element.attrib |= {name: str(tags[tag]) for name, tag in totals.items()}
    element.set("time", f"{sum(float(case.get('time', 0)) for case in element.iter('testcase')):.3f}")
