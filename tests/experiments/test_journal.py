import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialrig.config.errors import InputError
from trialrig.experiments.journal import JournalWriter, read_journal

HEADER = {"type": "header", "format": 1}
RECORDS = [HEADER, *({"type": "note", "text": f"é\u2028\n{number}"} for number in range(3))]
CONTENT = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS).encode()


def test_what_is_appended_is_in_the_file_before_it_is_closed(tmp_path):
    writer = JournalWriter(tmp_path / "j.jsonl", HEADER)
    writer.append(RECORDS[1:])
    assert [json.loads(line) for line in (tmp_path / "j.jsonl").read_bytes().splitlines()] == RECORDS
    assert writer.close() == b""
    assert [file.name for file in tmp_path.iterdir()] == ["j.jsonl"]


def test_a_writer_never_opens_an_existing_journal(write):
    file = write("j.jsonl", "earlier")
    with pytest.raises(FileExistsError):
        JournalWriter(file, HEADER)
    assert file.read_bytes() == b"earlier"


@pytest.mark.parametrize("tail", [b"", b"\0" * 100])
def test_a_cut_at_any_byte_keeps_every_whole_line(tmp_path, tail):
    for cut in range(len(CONTENT) + 1):
        (tmp_path / "j").write_bytes(CONTENT[:cut] + tail)
        assert read_journal(tmp_path / "j") == RECORDS[: CONTENT[: cut + 1].count(b"\n")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CONTENT.replace(b'"note"', b"note", 1), "line 2: this journal is damaged"),
        (CONTENT.replace(b'"format": 1', b'"format": 2'), "has journal format 2"),
        (CONTENT.partition(b"\n")[2], "not a Trialrig journal"),
    ],
)
def test_other_damage_is_named(tmp_path, content, message):
    (tmp_path / "j").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_journal(tmp_path / "j")


@given(st.integers(0, len(CONTENT)), st.binary(max_size=20))
def test_garbage_gives_records_or_a_message(tmp_path_factory, position, garbage):
    file = tmp_path_factory.mktemp("journal") / "j"
    file.write_bytes(CONTENT[:position] + garbage + CONTENT[position:])
    try:
        assert len(read_journal(file)) >= CONTENT[:position].count(b"\n")
    except InputError as refusal:
        assert str(file) in str(refusal)
