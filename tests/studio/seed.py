"""Runs that no real agent would produce on request, written straight into a store."""

import io
import json
from functools import cache

from PIL import Image

from evalfarm.core import layout
from evalfarm.core.plan import QuestionSpec
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import DIFF_PATH, LOG_PATH, OUTPUT_PATH, PAGES_PATH, TRANSCRIPT_PATH
from evalfarm.core.records.questions import Answer
from evalfarm.usage import Usage
from evalfarm_scheduler.pairs import pair_up
from evalfarm_scheduler.regressions import compare
from evalfarm_scheduler.retention import apply_policy
from tests.history.records import a_plan, an_eval, attempts_of, record_of

#: Breaks out of an element, an attribute, a script, a table, a fence and a CDATA section.
TRAP = (
    "\"'></pre></title></option><img src=x class=trap onerror=alert(1)> | ``` ]]> [a](//a.test) &amp; #?%2F"
)
#: Names cannot hold these, but output can.
NOISE = "\x00\x08\x1b[31m\ufffe\u202e\n```\n# heading\n<script>alert(1)</script>\n[[ATTACHMENT|/etc/passwd]]"


@cache
def png(colour="teal", size=(640, 360)):
    data = io.BytesIO()
    Image.new("RGB", size, colour).save(data, "PNG")
    return data.getvalue()


class Seed:
    """Files go under `root`, laid out as in a store."""

    def __init__(self, root):
        self.root = root

    def put(self, key, data):
        (self.root / key).parent.mkdir(parents=True, exist_ok=True)
        (self.root / key).write_bytes(data)

    def file(self, number, attempt, name, path, data):
        self.put(layout.file(f"{number:012x}", layout.try_dir(attempt, "t1"), path), data)
        return Artifact.of(name, path, "image/png" if path.endswith(".png") else "text/plain", data)

    def save(self, record):
        self.put(layout.record(record.id), record.model_dump_json().encode())
        self.put(layout.summary(record.id), record.summary().model_dump_json().encode())
        return record

    def hostile(self, number, before=None):
        """Every field that a user, an agent, a page or a model writes holds the trap."""
        text = TRAP + NOISE
        question = QuestionSpec(text=TRAP, across="environment", model=TRAP)
        names = {"arms": (f"a{TRAP}", f"b{TRAP}"), "agents": [TRAP], "cases": [TRAP]}
        spec = an_eval(TRAP, runs=3, questions=[question], **names)
        plan = a_plan(spec, project=TRAP, profile=TRAP, branch=text, commit=text)
        entries = [
            {"kind": kind, "text": json.dumps({text: text}) if kind == "tool_call" else text, "tool": text}
            for kind in ("user", "assistant", "reasoning", "tool_call", "tool_result")
        ]
        report = {"text": text, "console": [text], "page_errors": [text], "failed_requests": [text]}
        texts = {
            TRANSCRIPT_PATH: json.dumps(entries).encode(),
            PAGES_PATH: json.dumps({text: report}).encode(),
            DIFF_PATH: f"diff --git a/{TRAP} b/{TRAP}\n@@ -0,0 +1 @@\n+{text}\n".encode(),
            LOG_PATH: text.encode() + b"\xff\xed\xa0\x80",
            OUTPUT_PATH: text.encode(),
        }

        def extras(attempt, outcome):
            path = "artifacts/a #?%2F\"'<b>.png"
            shot = self.file(number, attempt, TRAP, path, png())
            step = {"goal": text, "action": text, "detail": text, "reasoning": text, "picture_path": path}
            baseline = {
                "status": "changed",
                "baseline_path": path,
                "diff_path": path,
                "regions": [{"x": text}],
            }
            capture = {"name": TRAP, "url": text, "width": 640, "height": 360, "baseline": baseline}
            verdict = {
                "question": text,
                "reasoning": text,
                "model": text,
                "include": [text],
                "usage": Usage(),
            }
            return {
                "reason": None if outcome == "pass" else text,
                "cause": text,
                "app_output": text,
                "agent_version": text,
                "scores": {text: 1},
                "checks": [{"label": text, "passed": False, "detail": text}],
                "artifacts": [shot.model_copy(update={"media_type": text})],
                "files": [shot, *(self.file(number, attempt, p, p, data) for p, data in texts.items())],
                "captures": [{**capture, "steps": [step]}, {"name": text, "url": text, "failure": text}],
                "verdicts": [{**verdict, "passed": True, "score": 1, "threshold": 1, "artifacts": [shot]}],
                "abandoned": [{"try_id": "t0", "cause": text, "reason": text}],
            }

        attempts = attempts_of(plan, ["ppp", "ppp"] if before is None else ["pfe", "pfc"], extras)
        answers = [
            Answer(
                id=p.id,
                first_attempt=p.first.id,
                second_attempt=p.second.id,
                result="first",
                reasoning=[text],
            )
            for p in pair_up(plan, attempts)
        ]
        record = record_of(plan, attempts, number=number, age=2 if before is None else 1, answers=answers)
        return self.save(record.with_regressions(compare(before, record)))

    def nights(self, first_number, passes, project="docs"):
        """One run a night, oldest first, each with this many passes of 10 for the first agent."""
        spec = an_eval("search", agents=["careful", "hasty"], runs=10)
        plan = a_plan(spec, project=project, profile="nightly", branch="main", commit="9f2c41e0")
        records = [None]
        for night, passed in enumerate(passes):
            outcomes = ["p" * count + "f" * (10 - count) for count in (passed, 5 + night % 3)]

            def extras(attempt, outcome, night=night):
                cost = (0.3 + night / 50) / (attempt.cell.index + 1)
                reason = (
                    {"cause": "check", "reason": "finds the page: no result"} if outcome == "fail" else {}
                )
                return {"usage": Usage(cost=cost), "seconds": 40, **reason}

            attempts = attempts_of(plan, outcomes, extras)
            record = record_of(
                plan, attempts, number=first_number + night, age=len(passes) - night, compared=True
            )
            records.append(self.save(record.with_regressions(compare(records[-1], record))))
        return records[1:]

    def dropped(self, number):
        """Retention has dropped the files of its passing attempt; its failing one has lost its transcript."""
        plan = a_plan(an_eval(runs=2, options={"history": {"artifacts": "failures"}}), project="thrifty")

        def extras(attempt, outcome):
            return {
                "artifacts": [self.file(number, attempt, "home", "artifacts/home.png", png())],
                "files": [Artifact.of("transcript", TRANSCRIPT_PATH, "application/json", b"[]")],
            }

        return self.save(
            apply_policy(record_of(plan, attempts_of(plan, ["pf"], extras), number=number), plan)
        )

    def sweep(self, number, cases, runs=1, picture=None):
        """Two arms over many cases, with records as full as a judged page's. Every tenth cell fails."""
        names = [f"case {case}" for case in range(cases)]
        plan = a_plan(
            an_eval("sweep", arms=("plain", "guided"), agents=["careful"], cases=names, runs=runs),
            project="sweeps",
        )
        picture = picture or png()
        shot = Artifact.of("home", "artifacts/home.png", "image/png", picture)
        paths = (LOG_PATH, OUTPUT_PATH, TRANSCRIPT_PATH, DIFF_PATH, PAGES_PATH)
        files = [Artifact.of(path, path, "text/plain", b"text") for path in paths]
        verdict = {"question": "Is there a form?", "reasoning": "There is a form. " * 10, "model": "a:model"}

        def extras(attempt, outcome):
            if attempt.cell.index * runs < 600:
                self.file(number, attempt, shot.name, shot.path, picture)
            passed, usage = outcome == "pass", Usage(20_000, 900, cost=0.12)
            return {
                "reason": None if passed else "has a form: the page is blank",
                "seconds": 95,
                "usage": usage,
                "phases": {"sandbox": 1, "setup": 8, "agent": 80, "capture": 1, "judge": 5},
                "checks": [{"label": label, "passed": passed} for label in ("builds", "tests", "has a form")],
                "artifacts": [shot],
                "files": files,
                "captures": [{"name": "home", "url": "http://localhost:5173/", "width": 640, "height": 360}],
                "verdicts": [
                    {
                        **verdict,
                        "passed": passed,
                        "score": 1,
                        "threshold": 0.8,
                        "usage": usage,
                        "artifacts": [shot],
                    }
                ],
            }

        outcomes = [("f" if cell % 10 == 0 else "p") * runs for cell in range(2 * cases)]
        return self.save(record_of(plan, attempts_of(plan, outcomes, extras), number=number, age=3))
