import pytest

from evalfarm.core.plan import QuestionSpec
from evalfarm.core.records.questions import Answer
from evalfarm_scheduler.pairs import pair_up
from tests.history.records import a_plan, an_eval, attempts_of, record_of

CLEARER = QuestionSpec(text="Which is clearer?", across="environment", model="openai:gpt-5")


def answer(pair, result):
    return Answer(id=pair.id, first_attempt=pair.first.id, second_attempt=pair.second.id, result=result)


def ask(first, second, results):
    plan = a_plan(an_eval(runs=len(first), arms=["plain", "docs"], questions=[CLEARER]))
    attempts = attempts_of(plan, [first, second])
    answers = [answer(pair, result) for pair, result in zip(pair_up(plan, attempts), results, strict=False)]
    return record_of(plan, attempts, answers=answers)


def test_passing_attempts_pair_by_case_and_number_and_the_rest_are_counted():
    plan = a_plan(an_eval(runs=3, arms=["plain", "docs"], cases="xy", questions=[CLEARER]))
    attempts = attempts_of(plan, ["ppf", "pep", "ffp", "ppp"])
    met = [
        [(side.environment, side.case, side.number) for side in (pair.first, pair.second)]
        for pair in pair_up(plan, attempts)
    ]
    assert met == [[("plain", "x", 1), ("docs", "x", 1)], [("plain", "y", 3), ("docs", "y", 3)]]
    [question] = record_of(plan, attempts).questions
    assert (question.unpaired, question.unasked, question.p_value) == (4, 2, None)


def test_agents_meet_within_one_environment():
    plan = a_plan(an_eval(arms="ab", agents="xy", questions=[CLEARER.model_copy(update={"across": "agent"})]))
    pairs = pair_up(plan, attempts_of(plan, "pppp"))
    assert [(p.first.agent, p.second.agent, p.first.environment, p.second.environment) for p in pairs] == [
        ("x", "y", "a", "a"),
        ("x", "y", "b", "b"),
    ]


def test_every_pair_has_an_id_of_its_own():
    evals = [an_eval(name, runs=2, arms="abc", questions=[CLEARER, CLEARER]) for name in "xy"]
    plan = a_plan(*evals)
    assert len({pair.id for pair in pair_up(plan, attempts_of(plan, ["pp"] * 6))}) == 16


def test_the_tally_has_wins_ties_splits_and_a_sign_test():
    results = ["second"] * 9 + ["first", "tie", "tie", "split", "split", "split", "error"]
    [question] = ask("p" * 16, "p" * 16, results).questions
    counts = (question.first_wins, question.second_wins, question.ties, question.splits, question.errors)
    assert counts == (1, 9, 2, 3, 1)
    assert (question.p_value, question.winner) == (pytest.approx(22 / 1024), "docs")


@pytest.mark.parametrize("results", [["split"] * 8, ["first"] * 5 + ["tie"] * 3])
def test_contradictions_or_a_few_wins_make_no_winner(results):
    assert ask("p" * 8, "p" * 8, results).questions[0].winner is None


def test_answers_change_nothing_but_the_tally():
    asked, unasked = ask("pp", "pp", ["first", "error"]), ask("pp", "pp", [])
    apart = {"questions", "created_at", "finished_at"}
    assert asked.model_dump(exclude=apart) == unasked.model_dump(exclude=apart)


def test_an_answer_counts_once_and_only_for_the_tries_it_was_about():
    plan = a_plan(an_eval(runs=2, arms="ab", questions=[CLEARER]))
    attempts = attempts_of(plan, ["pp", "pp"])
    answers = [answer(pair, "first") for pair in pair_up(plan, attempts)] * 2
    attempts[0] = attempts[0].model_copy(update={"dir": "attempts/login.1-1/t2"})
    [question] = record_of(plan, attempts, answers=answers).questions
    assert (question.first_wins, question.unasked) == (1, 1)


def test_the_tally_names_the_model_that_the_options_fall_back_on():
    question = CLEARER.model_copy(update={"model": None})
    plan = a_plan(an_eval(arms="ab", questions=[question], options={"judge": {"model": "openai:gpt-4.1"}}))
    assert record_of(plan, []).questions[0].model == "openai:gpt-4.1"
