import pytest
from scalynet.cli.commands.study import STUDIES
from scalynet.studies.robustness import CORPORA
from scalynet.studies.support.outputs import Output

CASES = [
    *(("compare commands-fast", f"compare{end}") for end in (".csv", ".png")),
    *(("sweep small --data .", f"sweep{x}") for x in (".csv", "-best.csv", "-savings.csv", ".png")),
    *((f"study {name} --data .", name + end) for name in STUDIES for end in (".csv", ".png")),
    ("study alignment --data .", "alignment-distortion.csv"),
]
CASES.remove(("study rooms --data .", "rooms.png"))  # it draws none


@pytest.mark.parametrize("command, name", CASES)
def test_a_users_file_is_refused_before_any_work(cli, tmp_path, monkeypatch, command, name):
    monkeypatch.chdir(tmp_path)
    for folder in (*CORPORA, "out"):
        (tmp_path / folder).mkdir()
    (mine := tmp_path / "out" / name).write_bytes(b"kind,design\r\nmine,1\r\n")
    status, _, error = cli(*command.split(), "-o", "out")
    assert status == 2 and name in error and "--force" in error
    assert list(mine.parent.iterdir()) == [mine] and b"mine" in mine.read_bytes()


def test_a_users_table_with_our_columns_is_refused(tmp_path):
    content = b"kind,spec,fold,seed,macs\r\nscaly,mine,0,0,12\r\n"
    (path := tmp_path / "sweep.csv").write_bytes(content)
    with pytest.raises(ValueError, match="--force"):
        Output(path).write_table([{"kind": "scaly", "spec": "", "fold": 0, "seed": 0, "macs": 1}])
    assert path.read_bytes() == content


def test_a_table_with_no_rows_is_ours_too(tmp_path):
    table = Output(tmp_path / "sweep-savings.csv")
    row = {"kind": "scaly", "measure": "macs", "fully_connected_needs": 3}
    for rows in ([], [row], [], [row]):
        table.write_table(rows)
    assert "scaly,macs,3" in table.path.read_text()
