import csv

import pytest
from scalynet.audio.text import printable, read_lexicon, read_table, write_csv

LABELS = ["=1+1", "+x", "-x", "@x", "'=x", "'tis", 'say "hi", now', "はい", "007"]


def test_text_stays_text_in_csv_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", [{"label": label, "=n": -1.5} for label in LABELS] + [{"x": 1}])
    with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["label", "'=n", "x", "scalynet_version"]
    assert [row[0] for row in rows[:-1]] == ["'=1+1", "'+x", "'-x", "'@x", "''=x", *LABELS[5:]]
    assert (rows[0][1], rows[-1][:-1]) == ("-1.5", ["", "", "1"])
    assert [row["label"] for _, row in read_table(tmp_path / "a.csv", ["label"])] == [*LABELS, ""]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_lexicon_as_people_save_it(tmp_path, encoding, newline):
    lines = ["# Staff", "```", " Mu\u0308ller\t", '"Smith, Jo"', ";;", "van\xa0 Dyke;;", "O'Neil"]
    (tmp_path / "names.txt").write_bytes(newline.join(lines).encode(encoding))
    assert read_lexicon(tmp_path / "names.txt") == ["Müller", "Smith, Jo", "van Dyke", "O'Neil"]


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.csv", 'Staff,,\nRoom,Name,Team\n1,"Smith, Jo",Sales\n,,\n2,Lee,\n3,,Stores\n'),
        ("a.txt", "name\tteam\nSmith, Jo\tSales\nLee\tStores\n"),
        ("a.csv", '"Smith, Jo"\nLee,\n'),
        ("a.txt", "Smith, Jo\nLee\n"),
        ("a.csv", 'name,phone,city\n"Smith, Jo",,\n# left\nLee,,\n'),
        ("a.txt", 'Name,phone\n"Smith, Jo"\nLee,12\n'),
        ("a.csv", 'sep=;\nName\n"Smith, Jo"\nLee\n'),
    ],
)
def test_other_columns_of_a_directory_are_not_spelled(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_lexicon(tmp_path / name) == ["Smith, Jo", "Lee"]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"\n \n", "no entries"),
        (b"Ann;Sales\nLee;Stores\n", "no header row with the column 'name'"),
        (b"Ann;;\nJo;;\nLee;12;York\n", "line 3: several cells"),
        (b"Surname,phone\nLee,12\n", "line 1: several cells"),
        (b'Ann\n"Jo\nLee"\n', "line 2: a quote"),
        (b"Ann\nM\xfcller", "line 2: not UTF-8"),
        ("Ann\n".encode("utf-16"), "line 1: not UTF-8"),
        ("Ann\n".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_a_bad_lexicon_is_named(tmp_path, content, cause):
    (tmp_path / "names.txt").write_bytes(content)
    with pytest.raises(ValueError, match=rf"names\.txt.*{cause}"):
        read_lexicon(tmp_path / "names.txt")


def test_control_characters_do_not_reach_the_terminal():
    assert printable("é\x1b[2J\udcff") == r"é\x1b[2J\udcff"


@pytest.mark.parametrize(
    "theirs",
    [
        b"name,phone\r\nAnn,1\r\n",
        b"model,macs\r\nmine,1\r\n",
        b"model,macs,scalynet_version,my notes\r\nmine,1,0.1.0,keep\r\n",
        b"\r\n",
        b"\xff\0",
    ],
)
def test_a_table_replaces_only_a_signed_table(tmp_path, theirs):
    (path := tmp_path / "a.csv").write_bytes(theirs)
    with pytest.raises(ValueError, match="--force"):
        write_csv(path, [{"model": "é", "macs": 1}])
    assert path.read_bytes() == theirs
    write_csv(path, [{"model": "é", "macs": 1, "luts": 2}], force=True)
    write_csv(path, [{"model": "b", "macs": 2}])
    assert path.read_bytes().startswith(b"model,macs,scalynet_version\r\nb,2,")
