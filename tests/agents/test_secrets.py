import base64
import json
import random
import string
import textwrap
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfarm.core.errors import SecretMissing
from evalfarm.core.settings import Settings
from evalfarm_worker.output import Wording
from evalfarm_worker.secrets import BLANK, Redactor, resolve

KEY = 'sk/made+up "key" é\\9f2c41d07ab35e68' + "0123456789abcdef" * 4
PEM = "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB\n-----END KEY-----\n"


def settings(private, **environ):
    return Settings.read(environ, private=private)


def test_a_shared_farm_supplies_only_the_names_that_its_operator_lists():
    farm = settings(False, EVALFARM_SECRETS="LISTED,UNSET", LISTED="one", OTHER="two")
    assert resolve(["LISTED"], farm) == {"LISTED": "one"}
    with pytest.raises(SecretMissing, match=r"no secret OTHER.*EVALFARM_SECRETS.*UNSET is not set"):
        resolve(["LISTED", "OTHER", "UNSET"], farm)


def test_a_private_farm_supplies_any_variable_but_its_own():
    farm = settings(True, ANY="one", EMPTY="", EVALFARM_TOKEN="two")
    assert resolve(["ANY"], farm) == {"ANY": "one"}
    with pytest.raises(SecretMissing, match="farm's own"):
        resolve(["EVALFARM_TOKEN"], farm)
    with pytest.raises(SecretMissing, match="EMPTY is not set"):
        resolve(["EMPTY"], farm)


@pytest.mark.parametrize(
    "written",
    [
        KEY,
        json.dumps(KEY)[1:-1],
        json.dumps(KEY, ensure_ascii=False)[1:-1],
        json.dumps(json.dumps(KEY)[1:-1])[1:-1],
        quote(KEY),
        quote(KEY, safe=""),
        quote_plus(KEY),
    ],
)
def test_a_value_is_blanked_however_it_is_escaped(written):
    assert Redactor([KEY])(f"before {written} after") == f"before {BLANK} after"


@pytest.mark.parametrize("before", ["", "a", "ab", "user:", "x" * 50])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
@pytest.mark.parametrize("escape", [str, json.dumps])
def test_a_value_is_blanked_inside_base64_even_when_it_is_wrapped(before, encode, escape):
    blanked = Redactor([KEY])(escape(encode(f"{before}{KEY}\n".encode()).decode()))
    assert blanked.count(BLANK) == 1
    assert len(blanked) < len(before) * 4 / 3 + len(BLANK) + 12


def test_each_line_of_a_multi_line_value_is_blanked_in_a_diff():
    assert Redactor([PEM])(textwrap.indent(PEM, "+")) == f"+{BLANK}\n" * 4


def test_values_that_overlap_leave_no_part_of_either():
    assert Redactor({"A": "abcdefgh", "B": "efghijkl"})("<abcdefghijkl>") == f"<{BLANK}>"


def test_a_value_too_short_to_be_secret_garbles_nothing():
    assert Redactor(["1", "", "yes"])("yes, 1 of them") == "yes, 1 of them"


def test_a_file_keeps_its_other_bytes():
    assert Redactor([KEY]).binary(b"\xff" + KEY.encode() + b"\x80") == b"\xff" + BLANK.encode() + b"\x80"


def test_a_finished_line_is_not_held_back_whatever_it_ends_with():
    for last in string.printable:
        assert Redactor([KEY]).split(f"done{last}\n") == (f"done{last}\n", "")


PARTS = [
    KEY,
    PEM,
    KEY[:20],
    json.dumps(KEY),
    json.dumps(base64.encodebytes(KEY.encode()).decode()),
    base64.encodebytes(f"{'x' * 55}{KEY}".encode()).decode(),
    "s",
    "\n",
]


@given(st.lists(st.sampled_from(PARTS), max_size=6), st.lists(st.integers(1, 90), min_size=1, max_size=5))
def test_text_in_pieces_is_blanked_as_it_would_be_whole(parts, sizes):
    redact, text = Redactor([KEY, PEM]), " ".join(parts)
    out, held, rest = "", "", text
    while rest:
        sizes = [*sizes[1:], sizes[0]]
        safe, held = redact.split(held + rest[: sizes[0]])
        out, rest = out + safe, rest[sizes[0] :]
    assert out + redact(held) == redact(text)


@pytest.mark.parametrize("write", [bytes, base64.encodebytes])
def test_no_part_of_a_long_secret_shows_on_either_side_of_a_cut(write):
    token = random.Random(1).randbytes(1000).hex()
    written, filler = write(token.encode()), b"." * 20_000
    text = Wording(Redactor([token]))((filler + written[:-9], 1, written[9:] + filler))
    assert text.strip(".\n") == "[… about 1 bytes left out …]"
