import copy

from hypothesis import given
from hypothesis import strategies as st

from evalfarm.core.options import Options, RunOptions
from evalfarm_cli.project.cascade import resolve

LEAVES = {
    ("runs",): st.integers(1, 9),
    ("timeout",): st.integers(1, 99),
    ("tags",): st.lists(st.sampled_from("abc")),
    ("capture", "browser"): st.booleans(),
    ("capture", "viewport", "width"): st.integers(1, 2000),
    ("capture", "viewport", "height"): st.integers(1, 2000),
    ("judge", "model"): st.sampled_from(["a:b", "c:d", None]),
    ("judge", "threshold"): st.floats(0, 1),
    ("history", "artifacts"): st.sampled_from(["all", "failures", "none"]),
}


def nested(flat):
    table = {}
    for (*parents, key), value in flat.items():
        inner = table
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[key] = value
    return table


def at(options, path):
    return at(getattr(options, path[0]), path[1:]) if path else options


@given(st.lists(st.fixed_dictionaries({}, optional=LEAVES), max_size=6))
def test_each_key_comes_from_the_last_layer_that_sets_it_and_no_layer_is_changed(flat_layers):
    layers = [nested(flat) for flat in flat_layers]
    untouched = copy.deepcopy(layers)
    options = resolve(Options, layers)
    for path in LEAVES:
        given_values = [at(Options(), path), *(flat[path] for flat in flat_layers if path in flat)]
        assert at(options, path) == given_values[-1]
    assert layers == untouched


def test_the_order_is_file_profile_groups_eval_flags(plan):
    toml = """
        runs = 2
        timeout = 1
        max_cost = 1
        max_tokens = 1
        concurrency = 1
        judge = { threshold = 0.1, model = "file:m" }
        capture = { timeout = 1, viewport = { width = 1, height = 1 } }
        [profiles.p]
        timeout = 2
        max_cost = 2
        concurrency = 2
        judge.threshold = 0.2
        capture = { timeout = 2, viewport = { width = 2 } }
    """
    source = """
        with group("outer", timeout=3, capture={"timeout": 3, "viewport": {"width": 3}}):
            with group("inner", capture={"timeout": 4, "viewport": {"width": 4}}):
                @evaluate("e", runs=5, capture={"viewport": {"width": 5}})
                async def e(c): ...
    """
    made = plan(source, toml, profile="p", runs=6, options=RunOptions(concurrency=6))
    (spec,) = made.evals
    options, capture = spec.options, spec.options.capture
    assert spec.name == "outer / inner / e"
    assert (options.judge.model, capture.viewport.height, options.judge.threshold) == ("file:m", 1, 0.2)
    assert (options.timeout, capture.timeout, capture.viewport.width, options.runs) == (3, 4, 5, 6)
    assert made.options == RunOptions(max_tokens=1, max_cost=2, concurrency=6)


def test_full_page_keeps_the_window_of_the_layers_below():
    layers = [{"capture": {"viewport": {"width": 800}}}, {"capture": {"viewport": "full-page"}}]
    viewport = resolve(Options, layers).capture.viewport
    assert (viewport.width, viewport.full_page) == (800, True)


def test_a_comparison_runs_four_times_unless_any_layer_says_otherwise(plan):
    source = """
        @evaluate("arms", compare=Compare(Environment("a"), [Environment("b")]))
        async def arms(c): ...
    """
    assert plan(source).evals[0].options.runs == 4
    assert plan(source, "runs = 2").evals[0].options.runs == 2
