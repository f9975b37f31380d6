"""Which model does each job: the call's own choice, else the first that the options name."""

from evalfarm.core.models.providers import provider_of
from evalfarm.core.options import Options
from evalfarm.errors import UsageError

_EXAMPLE = 'model = "anthropic:claude-sonnet-5-5"'


def judge_model(options: Options, chosen: str | None = None) -> str:
    if model := chosen or options.judge.model:
        return model
    raise UsageError(f"c.judge needs a model; set judge.model in evalfarm.toml, as in [judge] {_EXAMPLE}")


def question_model(options: Options, chosen: str | None = None) -> str:
    if model := chosen or options.question.model or options.analysis.model or options.judge.model:
        return model
    raise UsageError(f"a Question needs a model; give it {_EXAMPLE}, or set question.model or judge.model")


def journey_model(options: Options, chosen: str | None = None) -> str:
    """Decision models are passed over, since they cannot point or type."""
    named = filter(None, (chosen, options.capture.model, options.analysis.model, options.judge.model))
    passed_over = ""
    for model in named:
        if provider_of(model).writes_text:
            return model
        passed_over = f', and "{model}" only makes decisions'
    raise UsageError(
        f"a capture with instructions needs a language model that sees pictures{passed_over}; "
        'set capture.model, as in [capture] model = "google:gemini-3.8-flash"'
    )
