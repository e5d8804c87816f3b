import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridtally.errors import BadInput
from gridtally.kit.files import BLOCK, InputFile

SIZE = 3 * BLOCK + 17


@pytest.fixture
def data(rng, tmp_path):
    (tmp_path / "big").write_bytes(data := rng.bytes(SIZE))
    return data


@given(reads=st.lists(st.tuples(st.integers(0, SIZE + 9), st.integers(0, 2 * BLOCK)), max_size=6))
def test_a_stream_hashes_the_whole_file_however_it_is_read(tmp_path, data, reads):
    file = InputFile("big", str(tmp_path / "big"), SIZE)
    with file.open() as stream:
        for start, count in reads:
            stream.seek(start)
            assert stream.read(count) == data[start : start + count]
    assert file.sha256() == hashlib.sha256(data).hexdigest()


def test_bytes_that_change_between_two_reads_are_noticed(tmp_path, data):
    with InputFile("big", str(tmp_path / "big"), SIZE).open() as stream:
        stream.read()
        with (tmp_path / "big").open("r+b") as writer:
            writer.write(bytes([data[0] ^ 1]))
        stream.seek(0)
        with pytest.raises(BadInput, match="changed while"):
            stream.read(1)


def test_a_file_that_grew_after_it_was_listed_is_read_whole(tmp_path, data):
    file = InputFile("big", str(tmp_path / "big"), 10)
    assert file.read() == data
    assert file.sha256() == hashlib.sha256(data).hexdigest()
