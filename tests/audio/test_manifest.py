import re

import pytest
from audio_files import make_tree
from scalynet.audio.dataset import Clip, read_dataset

CLEAN = """path,label,speaker,start,end,split
in/a.wav,été,ann,0.25,0.5,train
in/é b.wav,NA,007,,,test
"""


def manifest(folder, text, encoding="utf-8"):
    (folder / "set.csv").write_bytes(text.encode(encoding))
    return folder / "set.csv"


@pytest.mark.parametrize(
    "text, encoding",
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-8"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace("0.", "0,"), "utf-8"),
        (CLEAN.replace(",", " , "), "utf-8"),
        (CLEAN.replace("path,label", " Path ,LABEL").replace("test", "Test"), "utf-8"),
        ("My words,,\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"), "utf-8"),
        (CLEAN.replace("\n", ",notes\n"), "utf-8"),
        (CLEAN.replace("\n", ",,\n"), "utf-8"),
        (CLEAN.replace("split", "split,notes").replace("train", 'train,"two\nlines"'), "utf-8"),
        (CLEAN.replace("in/", "in\\").replace("é", "e\u0301"), "utf-8"),
        (CLEAN.replace("été", '"été"').replace("ann", "ann\xa0"), "utf-8"),
        (CLEAN.replace("train\n", f"train\n{CLEAN.splitlines()[0]}\n"), "utf-8"),
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, text, encoding):
    make_tree(tmp_path, ["in/a.wav", "in/é b.wav"])
    clips = read_dataset(manifest(tmp_path, text, encoding)).clips
    assert clips == (
        Clip(tmp_path / "in/a.wav", "été", "ann", "train", 0.25, 0.5),
        Clip(tmp_path / "in/é b.wav", "NA", "007", "test"),
    )
    assert [clip.bounded for clip in clips] == [True, False]


@pytest.mark.parametrize(
    "row, cause",
    [
        (",go,,,", "path is empty"),
        ("a.wav,,,,", "label is empty"),
        ("a.wav,go,1,,", "both start and end"),
        ("a.wav,go,2,1,", "not after the start"),
        ('a.wav,go,"1,200","1,201",', "shorter than one frame"),
        ("a.wav,go,-1,1,", "start must be a number"),
        ("a.wav,go,0,nan,", "end must be a number"),
        ("a.wav,go,0,8000,", "limit of 120 s"),
        ("a.wav,go,,,tset", "not 'tset'"),
        ("a.wav,go,0,25,0,5,test", "more cells"),
        ('a.wav,"go,,,\nb.wav,no,,,', "quote"),
        (f"a.wav,{'x' * 201},,,", "limit of 200"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(ValueError, match=rf"set\.csv, line 4: .*{cause}"):
        read_dataset(manifest(tmp_path, f"Title\npath,label,start,end,split\n\n{row}\n"))


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no header row"),
        ("file,word\na.wav,go\n", "columns 'path' and 'label'"),
        ("path,label\n", "no rows"),
        ("path,label,Label\na.wav,go,no\n", "two columns"),
        ("path,label\na.wav,été\n", "line 2: not UTF-8"),
        ('path,label,notes\na.wav,go,"loud\nb.wav,no,\n', "line 2: .*quote"),
        ("path,label\n" + "".join(f"{n}.wav,{n}\n" for n in range(4097)), "limit is 4,096"),
    ],
    ids=range(7),
)
def test_a_bad_manifest_is_named(tmp_path, text, cause):
    with pytest.raises(ValueError, match=rf"set\.csv.*{cause}"):
        read_dataset(manifest(tmp_path, text, "cp1252"))


@pytest.mark.parametrize(
    "columns",
    [
        *("start_time,end_time", "Start (s),End (s)", "start,end_ms", "begin,stop", "tmin,tmax"),
        *("offset,duration", "StartTime,EndTime", "speaker_id,age", "subset,notes"),
    ],
)
def test_a_column_under_another_name_is_not_ignored(tmp_path, columns):
    named = columns.lower().removeprefix("start,").split(",")[0]
    with pytest.raises(ValueError, match=f"the header has '{re.escape(named)}'"):
        read_dataset(manifest(tmp_path, f"path,label,{columns}\na.wav,go,1,2\n"))


def test_such_a_column_beside_the_real_one_is_ignored(tmp_path):
    text = "path,label,start,end,start_ms,vowel_start\na.wav,go,1,2,1000,1.5\n"
    assert read_dataset(manifest(tmp_path, text)).clips[0].start == 1


def test_a_folder_given_in_place_of_its_manifest(tmp_path):
    manifest(make_tree(tmp_path, "in/a.wav"), CLEAN)
    with pytest.raises(ValueError, match=r"give .*set\.csv"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("start", ["1200.5", "1,200.5", "1.200,5", "1\xa0200,5", "1.2005E+3"])
def test_times_as_spreadsheets_write_them(tmp_path, start):
    dataset = read_dataset(manifest(tmp_path, f"path;label;start;end\na.wav;go;{start};1201"))
    assert dataset.clips[0].start == 1200.5
