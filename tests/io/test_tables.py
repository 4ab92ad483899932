"""Tables as spreadsheets and people write them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgefit import FileError
from edgefit.io import tables

EXPECTED = [[1.5, -2], [1200.25, 4], [5, 0.5]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "points.csv"

    def read(text, x=None, y=None, decimal=None):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return tables.read_table(path, {"x": x, "y": y}, decimal)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n1200.25,4\n5,.5",
        "\ufeffX,Y\r\n1.5,-2\r\n1200.25,4\r\n5,5e-1\r\n\r\n",
        "x,y\r1.5, -2\r1200.25 , 4\r+5,0.5\r",
        "sep=;\nx;y;\n1,5;-2;\n1.200,25;4;\n5;0,5;\n;;\n",
        'x,y\n"1,5",-2\n"1200,25",4\n5,"0,5"\n',
        'x,y\n1.5,\N{MINUS SIGN}2\n"1,200.25",4\n5,0.5\n',
        "x\ty\n1,5\t-2\n1\N{NO-BREAK SPACE}200,25\t4\n5\t0,5\n",
        "# x y\n  1.5   -2\n# a remark, 1 2\n1200.25 4\n5\t0.5\n",
        "1,5 -2\n1200,25 4\n5 0,5\n",
        "Run 7\n\nBy,Ann\nHeat,20\nx,y\nmm,mm\n1.5,-2\n\n1200.25,4\nx,y\n5,0.5\nEnd of report\n",
        "Run 7 of 12\nno\ty (mm)\tx (mm)\n1\t-2\t1.5\n2\t4\t1200.25\n3\t0.5\t5\n",
        ",a,b\n0,1.5,-2\n1,1200.25,4\n2,5,0.5\n",
        ',,\n,"x\n(mm)",y\n,1.5,-2\n,1200.25,4\n,5,0.5\n',
        "3\n1.5 -2\n1200.25 4\n5 0.5\n",
        "name,Länge,Höhe\nA,1.5,-2\nB,1200.25,4\nC,5,0.5\n".encode("cp1252"),
    ],
)
def test_every_form_gives_the_same_points(read, text):
    assert read(text).values.tolist() == EXPECTED


def test_columns_are_chosen_by_name_or_number_and_rows_keep_their_numbers(read):
    table = read("Time (s),Volts,Amps\n0,5,7\n\n1,6,8\n", x="time", y="3")
    assert table.values.tolist() == [[0, 7], [1, 8]]
    assert (table.names, table.rows.tolist()) == (["Time (s)", "Amps"], [2, 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3,abc\n5,6\n", r"row 3, column 2 \(y\): 'abc' is not a number"),
        ("1,abc\n3,4\n5,6\n", "row 1, column 2: 'abc'"),
        ("x,y\n1,2\n#N/A,4\n5,6\n", "row 3, column 1 .* '#N/A'"),
        ("x,y\n1,2\n#N/A,#N/A\n5,6\n", "row 3, column 1 .* '#N/A'"),
        ("x,y\n1,2\n3,nan\n5,6\n", "row 3, column 2"),
        ("x,y\n1,2\n3,4\n5\n", "row 4, column 2 .* empty"),
        ("x;y\n1,5;2\n3.5;4\n", "row 3, column 1 .* decimal mark"),
        ("x;y\n1.200;2\n3;4\n", "decimals or thousands"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "more cells than the header"),
        ("id,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "row 4 is a summary"),
        ("a,b,c\n1,2,3\n4,5,6\n", r"1 \(a\), 2 \(b\), 3 \(c\); choose with -x and -y"),
        ("point,x\n1,2\n2,5\n", "choose with -y"),
        ("x,x,y\n1,2,3\n4,5,6\n", "several columns"),
        ("", "no row has two numbers"),
        ("x,y\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


def test_the_decimal_mark_settles_a_doubt(read):
    assert [read("1.200;2\n3;4\n", decimal=mark).values[0, 0] for mark in ".,"] == [1.2, 1200]


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MOST_BYTES", 10)
    with pytest.raises(FileError, match="limit"):
        read("1,2\n3,4\n5,6\n")


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.lists(st.floats(-1e30, 1e30), min_size=2, max_size=2), min_size=1, max_size=5),
    st.sampled_from([",.", "\t.", " .", "|.", ";,"]),
)
def test_written_floats_come_back_exactly(read, rows, marks):
    text = "\n".join(marks[0].join(repr(value).replace(".", marks[1]) for value in row) for row in rows)
    assert read(text).values.tolist() == rows


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text('12 ,;.\n\t"#xy-', max_size=40))
def test_any_text_gives_points_or_a_clear_error(read, text):
    try:
        assert read(text).values.shape[1] == 2
    except FileError as error:
        assert str(error).startswith("cannot read")
