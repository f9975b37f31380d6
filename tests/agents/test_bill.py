import pytest

from evalfarm.agents import Charge, Price
from evalfarm.agents.spec import AgentSpec
from evalfarm.usage import Usage
from evalfarm_worker.turns.bill import Bill, priced

TOKENS = Usage(input_tokens=1000, output_tokens=50, cache_read_tokens=400)
LISTED = "anthropic:claude-sonnet-4-5"


def test_the_evals_price_wins_then_the_agents_figure_then_the_price_list():
    own = AgentSpec("a", LISTED, price=Price(input=10, output=100, cache_read=1))
    assert priced(Charge(TOKENS, cost=7), own).cost == pytest.approx(0.006 + 0.0004 + 0.005)
    assert priced(Charge(TOKENS, cost=7), AgentSpec("a", LISTED)).cost == 7
    assert priced(Charge(TOKENS), AgentSpec("a", LISTED)).cost == pytest.approx(0.0018 + 0.00012 + 0.00075)


def test_tokens_of_an_unknown_model_are_counted_as_unpriced():
    usage = priced(Charge(TOKENS, "made-up"), AgentSpec("a"))
    assert (usage.cost, usage.unpriced_tokens, usage.tokens) == (0, 1050, 1050)


def test_many_short_requests_do_not_pay_the_surcharge_on_one_long_one():
    million, spec = Usage(input_tokens=1_000_000), AgentSpec("a", "openai:gpt-5.5")
    short_requests = 1000 * priced(Charge(Usage(input_tokens=1000)), spec).cost
    assert priced(Charge(million, summed=True), spec).cost == pytest.approx(short_requests)
    assert priced(Charge(million), spec).cost > 1.5 * short_requests


def test_a_total_replaces_the_estimates_before_it():
    bill = Bill(AgentSpec("a"))
    spent = bill.amend({"one": Charge(TOKENS, cost=2), "two": Charge(TOKENS)})
    spent += bill.amend({"one": None, "two": None, "total": Charge(TOKENS, cost=0.5)})
    assert spent == bill.total == Usage(1000, 50, 400, cost=0.5)
