"""What the questions found."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from evalfarm.core.records.questions import QuestionRecord
from evalfarm.core.text import one_line
from evalfarm.core.wording import counted
from evalfarm_cli.output.figures import named, title
from evalfarm_cli.output.screen import quoted, styled


def answers(questions: Sequence[QuestionRecord]) -> Iterator[Text]:
    if questions:
        yield styled("\nQuestions", "bold")
    for asked in questions:
        tally = [
            f"{one_line(asked.first)} won {asked.first_wins:,}",
            f"{one_line(asked.second)} won {asked.second_wins:,}",
            counted(asked.ties, "tie"),
            counted(asked.splits, "split"),
        ]
        tally += [counted(asked.errors, "error")] if asked.errors else []
        tally += [f"{asked.unasked:,} not asked"] if asked.unasked else []
        tally += [f"{asked.unpaired:,} with no partner"] if asked.unpaired else []
        finding = f"{one_line(asked.winner)} is preferred" if asked.winner else "no clear winner"
        test = "" if asked.p_value is None else f" (sign test, p = {asked.p_value:.2g})"
        yield styled(f"  {title(asked.eval, named(asked.within))}: {one_line(asked.text)}")
        yield Text.assemble(f"    {', '.join(tally)}; ", (finding, "bold" if asked.winner else "dim"), test)
        if error := next((answer for answer in asked.answers if answer.result == "error"), None):
            yield from quoted("\n".join(error.reasoning), 4, "yellow")
