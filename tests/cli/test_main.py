from importlib.metadata import version


def test_the_version(cli):
    assert cli("--version") == (0, f"scalynet {version('scalynet')}\n", "")


def test_control_characters_in_an_error_do_not_reach_the_terminal(cli, tmp_path):
    (path := tmp_path / "a\x1b[31m").write_text("notes")
    for arguments in (("info", path), ("data", path), ("data", path / "absent")):
        status, _, error = cli(*arguments)
        assert (status, "\x1b" in error, r"a\x1b[31m" in error) == (2, False, True)
