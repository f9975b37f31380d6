"""What a resumed run keeps, and what it does again."""

from evalfarm.core.jobs import Report
from evalfarm.core.records.attempt import AbandonedTry
from evalfarm.core.records.run import RunRecord


def is_whole(record: RunRecord) -> bool:
    """Whether a resume would have nothing to do."""
    errors = record.counts["error"] + sum(question.errors for question in record.questions)
    return record.status == "complete" and not errors


def carry_over(record: RunRecord) -> list[Report]:
    """The journal that a resumed run starts from: all but its errors and unfinished attempts."""
    spent = AbandonedTry(try_id="earlier", cause="cancelled", reason="earlier rounds", usage=record.usage)
    reports = [Report(job="earlier", try_id=spent.try_id, abandoned=spent, free=True)]
    for attempt in record.attempts:
        if attempt.outcome in ("pass", "fail"):
            reports.append(Report(job=attempt.id, try_id=attempt.try_id, attempt=attempt, carried=True))
            continue
        reports += (
            Report(job=attempt.id, try_id=lost.try_id, abandoned=lost, free=True, carried=True)
            for lost in [*attempt.abandoned, *([attempt.given_up()] if attempt.tries else [])]
        )
    answers = (answer for question in record.questions for answer in question.answers)
    reports += (
        Report(job=answer.id, try_id="earlier", answer=answer, carried=True)
        for answer in answers
        if answer.result != "error"
    )
    return reports
