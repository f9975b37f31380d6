import asyncio
import socket
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import pytest
from pydantic import BaseModel, Field

from evalfarm.core.errors import ModelFailed, SecretMissing
from evalfarm.core.models import open_model
from evalfarm.core.models.pictures import fit
from evalfarm.core.models.retries import Retries
from evalfarm.core.outcomes import rule
from evalfarm.usage import Usage
from tests.models.pngs import RED, png
from tests.models.protocols import INPUT_TOKENS, OUTPUT_TOKENS
from tests.models.stand_in import HANG_UP, KEYS, LANGUAGE_MODELS, MODELS, Refusal, Stranger, in_turn

QUICK = Retries(tries=3, rate_limited_tries=4, first_pause_seconds=0.001)
YES = {"score": 0.9}

every_model = pytest.mark.parametrize("name", MODELS)


class Reply(BaseModel):
    score: float = Field(ge=0, le=1, description="Is it red?")


async def ask(name, environ, spent=None, retries=QUICK):
    async with open_model(name, environ, ([] if spent is None else spent).append, retries) as model:
        return await model.ask("Be brief.", ["Look:", fit(png(64, 48, RED), model.provider)], Reply)


@pytest.mark.parametrize(
    ("name", "protocol", "variable", "priced"),
    [
        ("anthropic:claude-sonnet-5-5", "messages", "ANTHROPIC_API_KEY", True),
        ("google:gemini-3.8-flash", "gemini", "GOOGLE_API_KEY", True),
        ("openai:gpt-6.1-sol", "responses", "OPENAI_API_KEY", True),
        ("openai-chat:local-vision", "chat", "OPENAI_API_KEY", False),
        ("typesafe:jev-1.14.0", "systemone", "TYPESAFE_API_KEY", True),
    ],
)
async def test_each_provider_gets_text_and_a_picture_through_its_real_client(
    stand_in, name, protocol, variable, priced
):
    stand_in.mind, spent = in_turn(YES), []

    assert await ask(name, stand_in.environ, spent) == Reply(score=0.9)

    [request], [usage] = stand_in.requests, spent
    assert (request.protocol, request.model, request.key) == (protocol, name.split(":")[1], KEYS[variable])
    assert "Be brief." in request.instructions
    assert request.parts[0] == "Look:"
    assert (request.parts[1].size, request.parts[1].getpixel((9, 9))) == ((64, 48), RED)
    assert (usage.input_tokens, usage.output_tokens) == (INPUT_TOKENS, OUTPUT_TOKENS)
    assert (usage.cost > 0, usage.unpriced_tokens) == (priced, 0 if priced else usage.tokens)


@every_model
async def test_a_rate_limit_is_waited_out_for_as_long_as_retry_after_says(stand_in, name):
    stand_in.mind = in_turn(Refusal(429, headers={"Retry-After": "1"}), YES)

    assert (await ask(name, stand_in.environ)).score == 0.9

    refused, answered = stand_in.requests
    assert answered.arrived - refused.arrived >= 1


async def test_a_wait_beyond_the_time_limit_is_an_error_at_once(stand_in):
    tomorrow = formatdate(time.time() + 86400, usegmt=True)
    stand_in.mind = in_turn(Refusal(429, headers={"Retry-After": tomorrow}))

    with pytest.raises(ModelFailed, match=r"asked for a wait of 2[34]h.*too long"):
        await ask(MODELS[0], stand_in.environ)

    assert len(stand_in.requests) == 1


@every_model
@pytest.mark.parametrize(
    ("fault", "requests"), [(Refusal(429), 4), (Refusal(500), 3), (Refusal(503), 3), (HANG_UP, 3)]
)
async def test_a_provider_that_stays_down_is_an_error_after_one_layer_of_retries(
    stand_in, name, fault, requests
):
    stand_in.mind = in_turn(fault)

    with pytest.raises(ModelFailed, match=f"after {requests} requests") as raised:
        await ask(name, stand_in.environ)

    assert len(stand_in.requests) == requests
    assert rule(raised.value).outcome == "error"


async def test_an_overloaded_provider_that_comes_back_is_used(stand_in):
    stand_in.mind = in_turn(Refusal(529), HANG_UP, YES)

    assert (await ask("anthropic:claude-sonnet-5-5", stand_in.environ)).score == 0.9


async def test_a_server_that_is_not_there_is_an_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        environ = {"OPENAI_BASE_URL": f"http://127.0.0.1:{unused.getsockname()[1]}/v1"}

        with pytest.raises(ModelFailed, match="still down after 3 requests"):
            await ask("openai-chat:local", environ)


@every_model
@pytest.mark.parametrize(
    "answer",
    [
        Stranger(b"<h1>Sign in</h1>", "text/html"),
        Stranger(b'{"error": {"message": "no such route"}}', "application/json"),
        Stranger(b'{"id": "cut sho', "application/json"),
    ],
    ids=["a page", "other JSON", "cut JSON"],
)
async def test_an_answer_in_another_protocol_is_the_models_failure(stand_in, name, answer):
    stand_in.mind = in_turn(answer)

    with pytest.raises(ModelFailed):
        await ask(name, stand_in.environ)


async def test_a_model_that_never_answers_runs_into_the_time_limit(stand_in):
    over = threading.Event()
    stand_in.mind = lambda request: over.wait(60) and HANG_UP

    with pytest.raises(ModelFailed, match="timed out"):
        await ask(MODELS[0], stand_in.environ, retries=Retries(total_seconds=0.3))

    over.set()


@every_model
async def test_a_rejected_key_is_not_retried_and_is_blanked_where_the_provider_echoes_it(stand_in, name):
    stand_in.mind = lambda request: Refusal(401, f"bad key {request.key}")

    with pytest.raises(ModelFailed, match=r"rejected its key; check \w+_API_KEY.*bad key \[redacted\]"):
        await ask(name, stand_in.environ)

    assert len(stand_in.requests) == 1


@every_model
async def test_a_provider_that_cannot_take_pictures_fails_the_call_with_its_own_error(stand_in, name):
    stand_in.mind = in_turn(Refusal(400, "this model has no eyes"))

    with pytest.raises(ModelFailed, match="this model has no eyes"):
        await ask(name, stand_in.environ)

    assert len(stand_in.requests) == 1


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
async def test_a_malformed_answer_is_sent_back_for_correction(stand_in, name):
    stand_in.mind = in_turn({"score": 9}, "Yes!", YES)

    assert (await ask(name, stand_in.environ)).score == 0.9


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
async def test_a_call_that_never_gets_a_usable_answer_fails_and_is_still_paid_for(stand_in, name):
    stand_in.mind, spent = in_turn({"score": 9}), []

    with pytest.raises(ModelFailed, match=r"no usable answer.*less than or equal to 1"):
        await ask(name, stand_in.environ, spent)

    assert sum(spent, Usage()).input_tokens == 3 * INPUT_TOKENS


async def test_a_compatible_server_needs_no_key_and_may_fence_its_json(stand_in):
    stand_in.mind = in_turn('Here you are:\n```json\n{"score": 0.5}\n```')

    reply = await ask("openai-chat:llava:7b", {"OPENAI_BASE_URL": stand_in.environ["OPENAI_BASE_URL"]})

    assert reply.score == 0.5
    assert stand_in.requests[0].model == "llava:7b"
    assert '"score"' in stand_in.requests[0].instructions


async def test_a_compatible_server_gets_one_system_message_even_when_it_is_corrected(stand_in):
    stand_in.mind = in_turn("Yes!", YES)

    await ask("openai-chat:local", stand_in.environ)

    roles = [message["role"] for message in stand_in.requests[1].body["messages"]]
    assert roles == ["system", "user", "assistant", "user"]


async def test_keys_come_from_the_settings_and_never_from_the_process(stand_in, monkeypatch):
    stand_in.mind = in_turn(YES)
    for variable in KEYS:
        monkeypatch.setenv(variable, "the-key-of-the-process")

    await ask("openai-chat:local", {"OPENAI_BASE_URL": stand_in.environ["OPENAI_BASE_URL"]})
    with pytest.raises(SecretMissing, match="ANTHROPIC_API_KEY"):
        await ask(MODELS[0], {"ANTHROPIC_BASE_URL": stand_in.environ["ANTHROPIC_BASE_URL"]})

    assert [request.key for request in stand_in.requests] == ["none"]


async def test_a_call_can_be_cancelled_while_it_waits(stand_in):
    asked = threading.Event()
    stand_in.mind = lambda request: asked.set() or Refusal(429, headers={"Retry-After": "500"})
    call = asyncio.create_task(ask(MODELS[0], stand_in.environ))
    await asyncio.to_thread(asked.wait, 60)

    call.cancel()

    with pytest.raises(asyncio.CancelledError):
        await call


def test_importing_the_model_layer_loads_no_sdk():
    heavy = "{'pydantic_ai', 'genai_prices', 'openai', 'anthropic', 'PIL'}"
    code = f"import sys, evalfarm.core.models; print(sorted({heavy} & set(sys.modules)))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
