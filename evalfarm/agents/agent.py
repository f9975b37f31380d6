"""The base of every agent: how to install and launch a program, and how to read what it prints."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from evalfarm.agents.report import Report
from evalfarm.agents.spec import AgentSpec, Price
from evalfarm.errors import UsageError

__all__ = ["Agent", "AgentSpec"]


class Agent(ABC):
    """A program that takes a prompt on standard input and works in `/workspace`.

    Args:
        model: The model, by the program's name for it. The default is the program's.
        version: The version to run. The default is the image's, else the newest.
        name: Names the agent in results. Two agents of one eval need different names.
        args: Further arguments for the program.
        env: Variables for the program.
        key: The name of the secret that holds the provider's key; `False` for no key.
        secrets: The names of further secrets for the program.
        base_url: A gateway to use in place of the provider's own address.
        price: What the model costs. It wins over every other figure.
    """

    name: str = ""
    #: The secret that holds the key, unless the eval names another.
    key: str | None = None
    #: The variable that the program takes its provider's address from.
    base_url_variable: str | None = None
    #: Whose prices apply, as in `anthropic`, `openai` or `google`.
    provider: str | None = None
    #: Whether the program says what it cost.
    reports_cost: bool = False
    #: Whether a turn with no `report.session`, or no word at all, never started, which is an error.
    reports_session: bool = False

    def __init__(
        self,
        model: str | None = None,
        *,
        version: str | None = None,
        name: str | None = None,
        args: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        key: str | bool = True,
        secrets: Sequence[str] = (),
        base_url: str | None = None,
        price: Price | None = None,
    ) -> None:
        for option, text in {"model": model, "version": version, "name": name, "base_url": base_url}.items():
            if text is not None and not (isinstance(text, str) and text.strip() and text.isprintable()):
                raise UsageError(f"an agent's {option} must be one line of text, not {text!r}")
        if not isinstance(price, Price | None):
            raise UsageError(f"price takes agents.Price(input=..., output=...), not {price!r}")
        if base_url and not self.base_url_variable:
            raise UsageError(f"{type(self).__name__} cannot take base_url here; configure it through env")
        if base_url and not base_url.startswith(("http://", "https://")):
            raise UsageError(f"base_url must start with http:// or https://, not {base_url!r}")
        self.model = model
        self.version = version
        self.name = name or self.name or type(self).__name__.lower()
        self.args = _texts("args", args)
        self.key = self.key if key is True else key or None
        self.secrets = tuple(dict.fromkeys([*([self.key] if self.key else []), *_texts("secrets", secrets)]))
        self.price = price
        self.env = dict(env or {})
        if base_url and self.base_url_variable:
            self.env[self.base_url_variable] = base_url
        _check_variables(self.secrets, self.env)

    @abstractmethod
    def command(self, session: str | None) -> str:
        """The shell command for one turn. `session` is the `report.session` of the turn before."""

    def version_command(self) -> str | None:
        """A shell command that prints the version, and fails if the program is missing."""
        return None

    def install_command(self) -> str | None:
        """A shell command that installs `$VERSION` (if empty, the newest) into `$PREFIX/bin`."""
        return None

    def variables(self) -> dict[str, str]:
        """Variables that the program needs. The eval's `env` for the agent wins over them."""
        return {}

    def begin(self, report: Report) -> None:  # noqa: B027
        """Called as a turn starts, before any line."""

    def read(self, line: str, report: Report) -> None:
        """Tells `report` what one line of standard output means. By default it is part of the message."""
        report.say(f"{line}\n", continues=True)

    def read_stderr(self, line: str, report: Report) -> None:  # noqa: B027
        """Like `read`, for standard error, where some programs say that they are retrying a request."""

    def end(self, exit_code: int, report: Report) -> None:  # noqa: B027
        """Called when the program has exited, after its last line."""

    def meter(self, session: str) -> str | None:
        """For a program that prints its usage only at the end: a shell command that finds it in its files.

        It runs every few seconds, and its lines go to `read`. So a turn that is cut short is still counted.
        """
        return None

    def spec(self) -> AgentSpec:
        return AgentSpec(
            name=self.name,
            model=self.priced_as(self.model),
            secrets=self.secrets,
            version=self.version,
            version_command=self.version_command(),
            install_command=self.install_command(),
            base_url_variable=self.base_url_variable,
            reports_cost=self.reports_cost,
            price=self.price,
        )

    def priced_as(self, model: str | None) -> str | None:
        """The price list's name for one of the program's models."""
        return f"{self.provider}:{model}" if model and self.provider else model

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.name!r}, model={self.model!r})"


def _texts(option: str, values: Sequence[str]) -> tuple[str, ...]:
    if not isinstance(values, list | tuple) or not all(isinstance(value, str) for value in values):
        raise UsageError(f'an agent\'s {option} must be a list of text, as in {option}=["one", "two"]')
    return tuple(values)


def _check_variables(secrets: Sequence[str], env: Mapping[str, str]) -> None:
    def is_name(name: object) -> bool:
        return isinstance(name, str) and bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name))

    # The value is left out of the message, since it is most likely the key itself.
    if not all(map(is_name, secrets)):
        raise UsageError(
            'key and secrets take the names of variables, as in key="MY_KEY", never their values'
        )
    for name, value in env.items():
        if not is_name(name) or not isinstance(value, str):
            raise UsageError(f"an agent's env maps the names of variables to text; {name!r} does not")
        if name in secrets:
            raise UsageError(
                f"{name} is one of the agent's secrets, so the farm supplies it; remove it from env"
            )
