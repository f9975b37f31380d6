import contextlib
import itertools

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfarm_guest import wire
from evalfarm_guest.output import Ends

messages = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.binary() | st.text(),
    lambda inner: st.lists(inner, max_size=4).map(tuple) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=10,
)
piece_sizes = st.lists(st.integers(1, 40), min_size=1)


def read(stream, sizes, limit=wire.MAX_FRAME_BYTES):
    frames, payloads = wire.Frames(limit), []
    for size in itertools.cycle(sizes):
        if not stream:
            break
        frames.feed(stream[:size])
        stream = stream[size:]
        payloads += iter(frames.take, None)
    return payloads


@given(st.lists(messages, max_size=5), piece_sizes)
def test_messages_survive_any_split_of_their_stream(sent, sizes):
    assert [wire.unpack(payload) for payload in read(b"".join(map(wire.pack, sent)), sizes)] == sent


@given(st.lists(st.binary(max_size=20)), piece_sizes, st.integers(0, 200))
def test_a_stream_that_is_cut_anywhere_gives_exactly_its_whole_frames(sent, sizes, cut):
    ends = itertools.accumulate(len(wire.frame(payload)) for payload in sent)
    whole = [payload for payload, end in zip(sent, ends, strict=True) if end <= cut]
    assert read(b"".join(map(wire.frame, sent))[:cut], sizes) == whole


@given(messages, st.integers(0), st.binary(min_size=1, max_size=4))
def test_a_damaged_message_raises_nothing_but_a_wire_error(message, at, damage):
    packed = wire.pack(message)
    at %= len(packed)
    with contextlib.suppress(wire.WireError):
        for payload in read(packed[:at] + damage + packed[at + len(damage) :], [7]):
            assert len(payload) <= len(packed) + len(damage)
            wire.unpack(payload)


def test_an_oversized_frame_is_refused_from_its_header_alone():
    assert read(wire.frame(bytes(100)), [9], limit=100) == [bytes(100)]
    with pytest.raises(wire.WireError, match="101 bytes"):
        read(wire.frame(bytes(101))[:4], [4], limit=100)


@pytest.mark.parametrize(
    "payload",
    [
        msgpack.packb([[[]] * 10_000] * 100),
        b"\x91" * 100_000,
        b"\xdd\xff\xff\xff\xff",
        b"\xd4\x01\x00",
        b"\x81\x01\x01",
    ],
    ids=["many lists", "deep", "long list", "extension", "integer key"],
)
def test_a_small_frame_cannot_become_a_large_or_strange_value(payload):
    with pytest.raises(wire.WireError):
        wire.unpack(payload)


@given(st.lists(st.binary(max_size=30)), st.integers(0, 20), st.integers(0, 20))
def test_kept_output_is_the_streams_own_head_and_tail(pieces, head_limit, tail_limit):
    ends = Ends(head_limit, tail_limit)
    for piece in pieces:
        ends.write(piece)
    stream, (head, dropped, tail) = b"".join(pieces), ends.kept()
    assert (head, tail) == (stream[:head_limit], stream[len(head) + dropped :])
    assert dropped == max(0, len(stream) - head_limit - tail_limit)
