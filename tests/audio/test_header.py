import pytest
from scalynet.audio.sequences import read_sequence, read_sequences
from scalynet.common.columns import Columns

EXPECTED = [[1.5, -2], [3.25, 4]]
SWAPPED_ROWS = "-2,1.5\n4,3.25\n"
XY = Columns(2, ("x", "y"))
SWAPPED_HEADERS = [
    *("y,x", "Y,X", '"y","x"', "'y', 'x'", "\ufeffy,x", "y;x", "y x", "y\tx"),
    *("# y,x", "#y, x", "# y x", "## y;x", "\ufeff# Y,X", "% y,x", "// y,x", '# "y","x"'),
    *("# columns: y, x", "# ['y', 'x']", "# Pen data\n# y,x\n# 100 Hz", "# y,x\n\n"),
    *("Y (mm),X (mm)", "y[mm],x[mm]", "y_mm,x_mm", "y/mm,x/mm", "y in mm,x in mm"),
    *("# y (mm) x (mm)", '"y, mm","x, mm"'),
    *("y,x\nmm,mm", "y,x\n[V],[mm]", "y,x\n,mm", "y,x\nmm,", "y,x\n\nmm,s", "y,x\n# mm,mm"),
    *("# y,x\n# mm,s", "# y,x\nmm,s", "Pen data\ny,x\nmm,mm", "Pen data,Ann\ny,x", "# x,y\ny,x"),
    "y,x\nFirst stroke",
]


def write_table(directory, text, name="a.csv"):
    (path := directory / name).write_text(text, "utf-8")
    return path


@pytest.mark.parametrize("header", [*SWAPPED_HEADERS, "y,x\nfurlongs,chains"])
def test_each_spelling_of_a_header_reorders_the_columns(tmp_path, header):
    path = write_table(tmp_path, f"{header}\n{SWAPPED_ROWS}")
    assert read_sequence(path, XY).tolist() == EXPECTED


@pytest.mark.parametrize("header", SWAPPED_HEADERS)
def test_each_spelling_of_a_header_names_a_data_sets_columns(tmp_path, header):
    first = write_table(tmp_path, f"{header}\n{SWAPPED_ROWS}")
    second = write_table(tmp_path, "x,y\n1.5,-2\n3.25,4\n", "b.csv")
    assert read_sequences([first, second])[0][1].tolist() == [row[::-1] for row in EXPECTED]


@pytest.mark.parametrize("header", ["# y x", "# y,x", "y, x", "y (mm) x (mm)", "y x\nmm mm"])
def test_a_header_above_space_separated_rows(tmp_path, header):
    path = write_table(tmp_path, f"{header}\n{SWAPPED_ROWS.replace(',', ' ')}")
    assert read_sequence(path, XY).tolist() == EXPECTED


@pytest.mark.parametrize(
    "header",
    [
        *("north,east", "# north,east", "pos_y,pos_x", "y,y", "-y,x", "# y z", "y,x,t"),
        *("y (cm),x (cm)", "y,x\ncm,cm", "# t,y,x", "# First y and then x"),
        "# Column 1: y\n# Column 2: x",
    ],
)
def test_a_header_that_cannot_be_honoured_is_named(tmp_path, header):
    path = write_table(tmp_path, f"{header}\n{SWAPPED_ROWS}")
    with pytest.raises(ValueError, match=r"a\.csv: line \d.*the header") as error:
        read_sequence(path, Columns(2, ("x (mm)", "y (mm)")))
    assert header.splitlines()[0] in str(error.value)


@pytest.mark.parametrize(
    "text", ["# Pen data", "Pen data", "# Ann, 2024", "mm,mm", "# x against y at 100 Hz"]
)
def test_other_text_above_the_rows_changes_nothing(tmp_path, text):
    path = write_table(tmp_path, f"{text}\n1.5,-2\n3.25,4\n")
    assert read_sequence(path, XY).tolist() == EXPECTED
    assert read_sequences([path])[1] == Columns(2)


def test_concatenated_tables_must_have_one_column_order(tmp_path):
    path = write_table(tmp_path, "# y,x\n-2,1.5\n# y,x\n4,3.25\n")
    assert read_sequence(path, XY).tolist() == EXPECTED
    path = write_table(tmp_path, "# x,y\n1.5,-2\n# y,x\n4,3.25\n")
    with pytest.raises(ValueError, match="line 3: the header '# y,x' changes the order"):
        read_sequence(path, XY)


def test_repeated_names_are_matched_in_turn(tmp_path):
    first = write_table(tmp_path, "x,y,x,y\n1,2,3,4\n")
    second = write_table(tmp_path, "y,x,y,x\n2,1,4,3\n", "b.csv")
    assert read_sequences([first, second])[0][1].tolist() == [[1, 2, 3, 4]]


def test_names_that_look_like_units_are_names(tmp_path):
    first = write_table(tmp_path, "V,A\n1,2\n")
    second = write_table(tmp_path, ",A,V\n0,2,1\n", "b.csv")
    assert read_sequences([first, second])[0][1].tolist() == [[1, 2]]


def test_accented_names_in_a_code_page_are_matched(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"Höhe (µm),Länge (µm)\n{SWAPPED_ROWS}", "cp1252")
    assert read_sequence(path, Columns(2, ("Länge (µm)", "Höhe (µm)"))).tolist() == EXPECTED
