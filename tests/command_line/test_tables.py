import csv
import io
import re
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import polysep
from polysep._tables import convert
from polysep._tables.sheet import Sheet

NAMES = ["Température", "rate", "result"]
ROWS = [
    ["1261.5", "0.82", "réussi"],
    ["-40", "0.55", "échec"],
    ["77.25", "0.07", "réussi"],
    ["35.125", "0.4", "échec"],
]


def written(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def with_commas(rows):
    return [[cell.replace(".", ",") for cell in row] for row in rows]


def spellings(rows):
    """The same table, saved in the usual ways."""
    table = [NAMES, *rows]
    clean = written(table)
    head, body = clean.split("\n", 1)
    return {
        "clean": clean,
        "semicolons": written(table, ";"),
        "tabs": written(table, "\t"),
        "bars": written(table, "|"),
        "aligned": "".join(f"  {a:>12} \t{b:>8} {c:<9}\n" for a, b, c in table),
        "padded": clean.replace(",", " , "),
        "quoted": written(table, quoting=csv.QUOTE_ALL),
        "decimal commas": written(with_commas(table), ";"),
        "decimal commas and spaces": written(with_commas(table), " "),
        "quoted decimal commas": written(with_commas(table)),
        "thousands": clean.replace("1261.5", '"1,261.5"'),
        "thousands points": written(with_commas(table), ";").replace("1261", "1.261"),
        "thousands spaces": written(with_commas(table), ";").replace("1261", "1\u202f261"),
        "percentages": re.sub(r",0\.(\d)(\d?)", lambda m: f",{m[1]}{m[2] or 0}%", clean),
        "minus sign": clean.replace("-", "−"),
        "separate accents": clean.replace("é", "e\u0301", 2),
        "crlf": clean.replace("\n", "\r\n"),
        "cr": clean.replace("\n", "\r"),
        "mixed line ends": clean.replace("\n", "\r", 2),
        "DOS's end of file": clean + "\x1a",
        "no last line end": clean.rstrip(),
        "comments": f"# it's \"odd\n#\n{head}\n# 1,2,x\n{body}# end",
        "header in a comment": f"# {clean}",
        "title": f"Class of 2024, spring\n\n{clean}",
        "padded title": f"Grades,,\nYear,2024,\n,,\n{clean}",
        "group names": f"Measured,Measured,Outcome\n{clean}",
        "empty rows": clean.replace("\n", "\n\n,,\n  \n", 2) + ",,\n\n",
        "trailing delimiter": clean.replace("\n", ",\n"),
        "empty first column": written([["", *row] for row in table]),
        "index": written([["", *NAMES], *([at, *row] for at, row in enumerate(rows))]),
        "R's index": written([NAMES, *([at + 1, *row] for at, row in enumerate(rows))], " "),
        "names": written([["who", *NAMES], *(['A "B"\n# 1, 2', *row] for row in rows)]),
        "total": written([["who", *NAMES], *(["x", *row] for row in rows), ["Total", 9, 9, ""]]),
        "sep line": "sep=;\n" + written(table, ";"),
        "arff": "% note\n@relation r\n@attribute 'Température' real\n@ATTRIBUTE rate numeric\n"
        f"@attribute result {{réussi,échec}}\n\n@data\n% more\n{body}",
        "utf-8 with a mark": clean.encode("utf-8-sig"),
        "utf-16": written(table, "\t").encode("utf-16"),
        "utf-16 big-endian": ("\ufeff" + clean).encode("utf-16-be"),
        "windows-1252": clean.encode("cp1252"),
    }


@pytest.fixture
def read(tmp_path):
    def read(content, *args, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return polysep.read_table(path, *args, **options)

    return read


@pytest.mark.parametrize("repeats", [1, 60])
@pytest.mark.parametrize("way", spellings(ROWS))
def test_each_way_of_saving_gives_the_clean_result(read, way, repeats):
    rows = ROWS * repeats
    table = read(spellings(rows)[way])
    assert table.feature_names == NAMES[:2]
    assert table.X.tolist() == [[float(a), float(b)] for a, b, _ in rows]
    assert table.y.tolist() == [row[2] for row in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_long_file_is_decoded_past_its_head(read, encoding):
    text = "°C,£,kind\n" + "1.5,2,plain\n" * 25_000 + "3,4,Zoë\n"
    for content in (text, text + "\n5,6,Zoë\n"):
        table = read(content.encode(encoding))
        assert table.feature_names == ["°C", "£"]
        assert table.y[24_999:25_001].tolist() == ["plain", "Zoë"]


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
def test_without_a_header_the_first_row_is_data(read, delimiter):
    X, y = table = read(written(ROWS, delimiter))
    assert X[0].tolist() == [1261.5, 0.82]
    assert (len(y), table.feature_names) == (4, ["column 1", "column 2"])


@pytest.mark.parametrize(
    ("features", "columns"),
    [("c,A", [3, 1]), (["a", 2], [1, 2]), ("2-3", [2, 3]), (-2, [3]), (None, [1, 2, 3])],
)
def test_columns_by_name_or_number(read, features, columns):
    assert read("a,b,c,d\n1,2,3,4\n", features).X.tolist() == [columns]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("g>=10", [0, 1, 1]),
        ("g > 10", [0, 0, 1]),
        ("2<=9,5", [1, 0, 0]),
        ("g=10", [0, 1, 0]),
        ("sex!=F", [0, 1, 0]),
        ("x>=50%", [0, 1, 1]),
        ("sex", ["F", "M", "F"]),
        (2, [9.5, 10, 12]),
    ],
)
def test_labels_and_thresholds(read, label, expected):
    table = read("x,g,sex\n0.2,9.5,F\n0.5,10,M\n0.7,12,F\n", label=label)
    assert table.y.tolist() == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b,c\n1,2,0\n\n# x\n3,,1\n", {}, r"line 5, column 2 \(b\): the value is missing"),
        ("a,b,c\n1,2,0\n3,abs,1\n", {}, r"line 3, column 2 \(b\): 'abs' is not a number"),
        ("a,b,c\n1,2,0\n#N/A,2,1\n", {}, r"line 3, column 1 \(a\): the value is missing"),
        ("a,b,c\n1,2,0\n1_0,2,1\n", {}, "'1_0' is not a number"),
        ("a,b,c\n1,2,0\n10²,2,1\n", {}, "'10²' is not a number"),
        ("a,b,c\n1,2,0\n3,1e999,1\n", {}, "line 3, column 2 .* is infinite"),
        ("a,b,c\n1,2,no\n3,4,NA\n", {}, r"line 3, column 3 \(c\): the value is missing"),
        ("a,b,c\n1,2,0\n3,4,1\n3,4,l\n", {}, r"line 4, column 3 \(c\): 'l' is not a number"),
        ("a,b,c\n1,2 kg,0\n3,4 kg,1\n", {}, "'2 kg' is not a number"),
        ("a,b,c\n1,2,0\n3,4,1\n5,1\n", {}, r"line 4 ends before column 3"),
        ("a,b,c\n1,2,0\n3,4,1\n5,1,5,0\n", {"drop_missing": True}, "line 4 has 4 cells"),
        ("a,b,c\n1,5,2,5,0\n3,5,4,5,1\n", {}, "line 1 has 3 names, but line 2 has 5 cells"),
        ('a,b,c\n1,2,0\n3,"4,1\n5,6,0\n', {}, "line 3 has a stray or unclosed quote"),
        ('a,b,c\n"1,234",2,0\n', {}, "'1,234' could be 1234 or 1.234"),
        ("a;b;c\n1.234;2;0\n", {}, "'1.234' could be 1.234 or 1234"),
        ("a;b;c\n1,5;2.5;0\n", {}, "'2.5' does not use this table's decimal mark"),
        ("a,b,c\n85%,2,0\n90,2,1\n", {}, "'85%' on line 2 but '90' on line 3"),
        ("a,b,c\n1,2,pass\n3,4,Pass\n", {}, "'pass' on line 2 but 'Pass' on line 3"),
        ("x,2,0\n3,4,1\n5,6,0\n", {}, "line 1, column 1.*header or data"),
        ("0,1,2\n" + "3.5,4,1\n5,6,0\n" * 4, {}, "line 1 could be a header"),
        ("2023,2024,z\n" + "3,4,a\n5,6,b\n" * 4, {}, "line 1 could be a header"),
        ("a,a,c\n1,2,0\n", {"features": "a"}, "columns 1 and 2 are all named 'a'"),
        ("a,b,c\n1,2,0\n", {"features": "d"}, "no column is named 'd'; there are a, b, c"),
        ("a,b,c\n1,2,0\n", {"features": [0]}, "numbered 1 to 3"),
        ("a,b,c\n1,2,0\n", {"features": "a,c"}, "both a feature and the label"),
        ("a,b,c\n1,2,0\n", {"label": "c>=ten"}, "'ten' is not a number"),
        ("a,b,c\n1,2,0\n", {"delimiter": "::"}, "one character"),
        ("a,b\n1,x\n2," + "y" * 257, {}, "line 3, .* may have 256 characters"),
        ("a\n60,5\n61\n7,25\n", {}, "one column with decimal commas"),
        ("a,b,c\n", {}, "no rows"),
        ("", {}, "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "not text"),
        (b"PK\x03\x04 cut short", {}, "not a readable xlsx"),
    ],
)
def test_a_fault_or_an_ambiguity_is_named(read, content, options, message):
    with pytest.raises(ValueError, match=rf"table\.csv: .*{message}"):
        read(content, **options)


def test_options_settle_an_ambiguity(read):
    assert read("a;b\n1.234;0\n", decimal=",").X.tolist() == [[1234]]
    assert read("a;b\n1.234;0\n", decimal=".").X.tolist() == [[1.234]]
    assert read("a\n60,5\n61\n", label=False, delimiter=";").X.tolist() == [[60.5], [61]]
    assert read("x,2023,z\n1,2,0\n", header=True).feature_names == ["x", "2023"]
    assert read("0,1,2\n" + "3,4,1\n" * 8, header=False).X.shape == (9, 2)


def test_drop_missing_counts_only_rows_with_a_fault_in_a_chosen_column(read):
    table = read("a,b,c\n1,,0\n?,2,1\n3,4,\nx,5,1\n6,7,1\n8\n", "a", drop_missing=True)
    assert (table.X.tolist(), table.y.tolist()) == ([[1], [6]], [0, 1])
    assert (table.lines.tolist(), table.dropped) == ([2, 6], [3, 4, 5, 7])


def test_whatever_is_left_out_or_rescaled_is_told(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Title\nwho,a,b,c\nx,1%,,0\n# y,2%,,0\nz,3%,,1\nMean,2%,,0.5\n")
    with pytest.warns(UserWarning) as caught:
        polysep.read_table(path)
    told = "\n".join(str(each.message) for each in caught)
    for words in ("table: line 1", "text: who", "columns: b", "data: line 4", "line 6", "0.01"):
        assert words in told


def test_xlsx(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Marks")
    for row in (["Spring"], [], NAMES, [1.234, "2", True], [], [3, 0.1, False], [4, None, True]):
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(ValueError, match=r"line 7, column 2 \(rate\): the value is missing"):
        polysep.read_table(path)
    with pytest.raises(ValueError, match="no sheet is named 'x'; there are Sheet, Marks"):
        polysep.read_table(path, sheet="x")
    with pytest.warns(UserWarning, match="title"):
        X, y = polysep.read_table(path, drop_missing=True)
    assert (X.tolist(), y.tolist()) == ([[1.234, 2], [3, 0.1]], ["True", "False"])


def test_a_long_clean_table_takes_the_short_cut_and_is_exact(read, rng, monkeypatch):
    X = rng.normal(size=(20_000, 2)) * 10.0 ** rng.integers(-30, 30, (20_000, 2))
    labels = ["a"] * 19_999 + ["late comer"]
    monkeypatch.delattr(convert, "_convert_rows")
    table = read(written([*row, label] for row, label in zip(X.tolist(), labels, strict=True)))
    assert (table.X == X).all()
    assert table.y.tolist() == labels
    assert table.lines[[0, -1]].tolist() == [1, 20_000]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_few_irregular_lines_do_not_slow_the_others(read, monkeypatch, end):
    lines = [f"{k}.5,{-k},{'ab'[k % 2]}" for k in range(30_000)]
    lines[300:304] = ["", "# note", "1,,a", "1,2,NA"]
    lines[-2:] = ['"1,000.5",2,a much longer label than any', ",,"]
    monkeypatch.delattr(Sheet, "rows")
    table = read(end.join(lines) + end * 3, drop_missing=True)
    assert (table.dropped, table.notes) == (
        [303, 304],
        ["skipped comments among the data: line 302"],
    )
    assert (table.X[:-1, 1] == 1 - table.lines[:-1]).all()
    assert (len(table.y), table.X[-1, 0], table.y[-1][-3:]) == (29_995, 1000.5, "any")
    with pytest.raises(ValueError, match=r"line 303, column 2: .*2 of 29997 rows"):
        read(end.join(lines))


@pytest.mark.parametrize("repeats", [2, 100])
@pytest.mark.parametrize(
    ("last", "kept"), [("Max", 1), ("Max Average", 1), ("Average Max StDev", 0), ("Min Max", 0)]
)
def test_statistics_below_the_data_are_not_students(read, repeats, last, kept):
    text = "who,a,b\n" + "x,1,2\ny,3,4\nz,5,6\n" * repeats
    table = read(text + "".join(f"{word},7,8\n" for word in last.split()) + ",,\n")
    assert len(table.y) == 3 * repeats + kept


def test_a_first_row_without_numbers_is_still_data(read):
    body = "1,2,pass\n3,4,fail\n"
    assert read("a,b,c\nabsent,ill,fail\n" + body, drop_missing=True).dropped == [2]
    assert read(",,pass\n" + body, drop_missing=True).dropped == [1]
    assert read("a,b,pass\n" + body).label_name == "pass"
    with pytest.raises(ValueError, match="header or data"):
        read("absent,absent,fail\n" + body)


def test_labels_too_long_for_a_float_stay_apart(read):
    assert read(f"1,{2**53}\n2,{2**53 + 1}\n").y.tolist() == [str(2**53), str(2**53 + 1)]


def test_an_emptied_last_column_is_told(read):
    assert read("1,2,\n3,4,\n").notes == ["the last column is empty, so the label is column 2"]
    with pytest.raises(ValueError, match=r"column 3 \(c\): the value is missing"):
        read("1,2,\n3,4,\n", names=["a", "b", "c"])


PIECES = [*'10.,;e-+ \t"#%\0\r\n', "\r\n", "nan", "a", "é", "Total", "1.5", '"2"', "x" * 40]


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize("label", ["1", "a"])
def test_the_short_cut_agrees_with_the_csv_module(read, rng, monkeypatch, delimiter, label):
    row = delimiter.join(["id", "1.5", '"2"', label]) + "\n"

    def outcome(text):
        try:
            table = read(text, delimiter=delimiter, drop_missing=drop)
        except ValueError as error:
            return str(error)
        return table.X.tolist(), table.y.tolist(), table.lines.tolist(), table.dropped, table.notes

    for _ in range(40):
        at, removed = rng.integers(len(row)), rng.integers(3)
        odd = row[:at] + "".join(rng.choice(PIECES, rng.integers(3))) + row[at + removed :]
        text = row * 200 + (odd + row * rng.integers(2)) * rng.integers(1, 3)
        drop = rng.random() < 0.5
        quick = outcome(text)
        with monkeypatch.context() as patch:
            patch.setattr(convert, "read_if_clean", lambda *_: None)
            assert quick == outcome(text), odd


@pytest.mark.filterwarnings("ignore")
@given(pieces=st.lists(st.sampled_from([*PIECES, "1,2\n", "@relation\n", "sep=;"]), max_size=25))
def test_any_text_gives_finite_numbers_or_a_value_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_bytes("".join(pieces).encode())
    try:
        X, y = polysep.read_table(path)
    except ValueError as error:
        assert "noise.csv: " in str(error)
    else:
        assert len(X) == len(y) > 0
        assert np.isfinite(X).all()


@pytest.mark.filterwarnings("ignore:.*left out columns of text")
def test_public_tables_read_as_in_pandas_and_scipy(data_dir):
    import pandas as pd
    from scipy.io import arff

    paths = [*data_dir.glob("curves/*"), *data_dir.glob("tabular/*")]
    assert paths
    for path in paths:
        table = polysep.read_table(path)
        if path.suffix == ".arff":
            frame = pd.DataFrame(arff.loadarff(path)[0]).astype(float)
        else:
            sep = {"stud": ";", "Skin": "\t"}.get(path.name[:4], ",")
            header = 0 if path.parent.name == "curves" or path.stem == "magic04" else None
            frame = pd.read_csv(path, sep=sep, header=header, comment="#")
        np.testing.assert_allclose(table.X, frame.iloc[:, :-1].select_dtypes("number"), 1e-15)
        assert table.y.tolist() == frame.iloc[:, -1].tolist()
