import pytest

from fitbench.core.errors import FitbenchError

ROWS = "1.5,10,a\n2.5,20,b\n3.25,35,c\n4,41,a\n"
CLEAN = "y,x,g\n" + ROWS
CELLS = {"y": [1.5, 2.5, 3.25, 4], "x": [10, 20, 35, 41], "g": ["a", "b", "c", "a"]}

QUIET = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "blank rows": "\n" + CLEAN.replace("b\n", 'b\n\n , ,\n"","",""\n') + ",,\n\n\x1a",
    "padding": CLEAN.replace(",", " ,  "),
    "quotes after spaces": 'y, "x", g\n' + ROWS.replace(",a", ', "a"'),
    "trailing commas": "y,x,g\n" + ROWS.replace("\n", ",\n"),
    "trailing comma in the header": "y,x,g,\n" + ROWS,
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
}
NOTED = {
    "semicolons": (CLEAN.replace(",", ";").replace(".", ","), "--decimal"),
    "tabs": (CLEAN.replace(",", "\t"), "--separator"),
    "aligned": (CLEAN.replace(",", "    ").replace("\n", "\n  "), "--separator"),
    "markdown": (
        "|y|x|g|\n|---|---|---|\n" + "".join(f"|{r}|\n" for r in ROWS.replace(",", "|").split()),
        "bars",
    ),
    "title": ("Trial, spring\n\n" + CLEAN, "--header"),
    "padded title": ("Trial,,\n,,\n" + CLEAN, "--header"),
    "export details": ("Exported,2024-01-05\nBy,me\n\n" + CLEAN, "2 lines"),
    "many comments": ("# a, b, c\n" * 300 + CLEAN, "300 lines"),
    "commented header": ("# y x g\n" + ROWS.replace(",", " "), "--separator"),
    "group names": ("size,size,kind\n" + CLEAN, "--header"),
    "units": ("y,x,g\nkg,cm,\n" + ROWS, "line 2"),
    "comment among rows": (CLEAN.replace("b\n", "b\n# restarted\n"), "line 4"),
    "repeated header": (CLEAN.replace("b\n", "b\ny,x,g\n"), "repeated header"),
    "empty column": (CLEAN.replace("\n", ",\n"), "column 4"),
    "note below": (CLEAN + "\nSource: our own survey, 2024\n", "line 7"),
    "padded note below": (CLEAN + "Weighed after drying,,\n", "line 6"),
    "numbered notes": (CLEAN + "\nNotes:\n1. Weighed dry\n2. Or wet, if, by, chance\n", "line 7"),
    "count below": (CLEAN + "\nn,4,\n", "line 7"),
    "comment with commas": (CLEAN.replace("b\n", "b\n# stop, wait, go\n"), "line 4"),
    "total": (CLEAN + "Total,106,\n", "Total"),
    "unlabelled total": (CLEAN + "11.25,106,\n", "line 6"),
    "code fence": ("```csv\n" + CLEAN + "```\n", "line 7"),
    "cp1252": (("Größe\n" + CLEAN).encode("cp1252"), "cp1252"),
    "utf-16": (CLEAN.encode("utf-16"), "utf-16"),
    "utf-16 without a mark": (CLEAN.encode("utf-16-le"), "utf-16"),
}


@pytest.mark.parametrize("text", QUIET.values(), ids=QUIET)
def test_harmless_habits_need_no_note(read, text):
    table = read(text)
    assert (table.cells, table.notes) == (CELLS, "")


@pytest.mark.parametrize(("text", "said"), NOTED.values(), ids=NOTED)
def test_untidy_files_equal_their_clean_twin(read, text, said):
    table = read(text)
    assert table.cells == CELLS
    assert said in table.notes


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN.replace("20,b", "20,b,9"), "Line 3 .* 4 cells"),
        (CLEAN.replace("10,a", "10,a,9"), "Line 2 .* 4 cells"),
        (CLEAN.replace("20,b", "b"), "Line 3 .* 2 cells"),
        (CLEAN + "5,6", "Line 6 .* 2 cells"),
        ("y\tx\n" + ROWS.replace(",", "\t").replace("\n", "\t7\n"), "Line 2 .* 4 cells"),
        ('Title\n\ny,x,g\n1,2,"two\nlines"\n\n3,4,b\n5,6,c,d\n7,8,e\n', "Line 8 "),
        (CLEAN.replace(",b", ',"b'), "Line 3 .* quote"),
        (CLEAN.replace(",b", ',"b').replace("41,a", '41,"a"'), "Line 3 .* quote"),
        (CLEAN.replace("x,", '"x,'), "Line 1 .* quote"),
        (CLEAN.replace(",c", ",c\0"), "Line 4 .* not UTF-8"),
        ("y,x\n9,1,200\n4,1,300\n7,2,100\n", "Line 2 .* 3 cells"),
        ("tag,n,m\n#a,1,2\n#b,3\n#c,4,5\n", "Line 3 "),
        ("", "empty"),
        (" \n,,\n", "empty|no rows"),
        ("y,x\n", "no rows"),
        ('[{"y": 1}]', "JSON"),
        (bytes(range(256)) * 9, "not .*text"),
        (",".join(f"c{n}" for n in range(20_001)), "limit is 20,000"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_broken_files_are_refused_by_line(read, text, said):
    with pytest.raises(FitbenchError, match=said):
        read(text)


def test_a_late_fault_is_named_by_its_line_in_the_file(read, small_pieces):
    with pytest.raises(FitbenchError, match="Line 602 "):
        read("y,g\n" + '1,"a\nb"\n\n' * 200 + "2,c,d\n3,e\n")


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        (
            "city\nNew York\nLos Angeles\nSan Jose\n",
            {"city": ["New York", "Los Angeles", "San Jose"]},
        ),
        ("Sale price\n10\n20\nNA\n", {"Sale price": [10, 20, None]}),
        (
            "city    n\nLa Paz  12\nRome    7\nSt Ives  3\n",
            {"city": ["La Paz", "Rome", "St Ives"], "n": [12, 7, 3]},
        ),
        ('"a b" "c"\n"x y" 1\n"z" 2\n', {"a b": ["x y", "z"], "c": [1, 2]}),
        ('part,n\n5" pipe,1\n"a, ""b""",2\n', {"part": ['5" pipe', 'a, "b"'], "n": [1, 2]}),
        ("tags,n\na;b;c,1\nd;e;f,2\n", {"tags": ["a;b;c", "d;e;f"], "n": [1, 2]}),
        ("1.5,3\n2.5,7\n", {"V1": [1.5, 2.5], "V2": [3, 7]}),
        ("land,2019,2020\nA,5,6\nB,7,9\n", {"land": ["A", "B"], "2019": [5, 7], "2020": [6, 9]}),
        ("0,1\n2.5,3\n4,5\n", {"0": [2.5, 4], "1": [3, 5]}),
        ("#,name\n1,a\n2,b\n", {"#": [1, 2], "name": ["a", "b"]}),
        (
            "a,a,,a_2\n1,2,3.5,4\n5,6,7,8\n",
            {"a": [1, 5], "a_3": [2, 6], "V3": [3.5, 7], "a_2": [4, 8]},
        ),
        ("x,y\nNA,NA\n3,4\n5,7\n", {"x": [None, 3, 5], "y": [None, 4, 7]}),
        ("who,n\nAl,3\nBo,4\nCy,\n", {"who": ["Al", "Bo", "Cy"], "n": [3, 4, None]}),
        ("make,n\nTotal,3\nBP,4\nTotal,5\n", {"make": ["Total", "BP", "Total"], "n": [3, 4, 5]}),
        ("x,y\n1,1\n1,1\n1,1\n3,3\n", {"x": [1, 1, 1, 3], "y": [1, 1, 1, 3]}),
        (
            "doors,n\n\n5more,3\n2,4\n5more,1\n4,6\n",
            {"doors": ["5more", "2", "5more", "4"], "n": [3, 4, 1, 6]},
        ),
        ("Survey\n\na,b\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
    ],
)
def test_tables_that_look_like_something_else(read, text, cells):
    assert read(text).cells == cells


@pytest.mark.parametrize(
    "text", [",y\n0,2.5\n1,3.5\n", '"","y"\n"a",2.5\n"b",3.5\n', "y z\n1 2.5 3\n2 3.5 4\n"]
)
def test_row_names_are_ids(read, text):
    table = read(text)
    assert table.types["V1"] == "id" and table.cells["y"] == [2.5, 3.5]


def test_each_layout_decision_can_be_overruled(read):
    assert read("a,b\n1,2\n", header=0).cells == {"V1": ["a", "1"], "V2": ["b", "2"]}
    assert read("a,b\nc,d\n1,3\n", header=2).cells == {"c": [1], "d": [3]}
    assert read("a:b\n1:3\n", separator=":").cells == {"a": [1], "b": [3]}
    assert read("a,b\nčaj,3\n".encode("cp1250"), encoding="cp1250").cells["a"] == ["čaj"]
    assert read("a,b\nBP,3\nEsso,4\nTotal,5\n", not_missing=("Total",)).source.rows == 3


@pytest.mark.parametrize(
    "options",
    [
        {"separator": "ab"},
        {"encoding": "nonesuch"},
        {"encoding": "hex"},
        {"header": 99},
        {"encoding": "utf-8"},
    ],
)
def test_bad_options_are_refused(read, options):
    with pytest.raises(FitbenchError):
        read("a,é\n1,2\n".encode("cp1252"), **options)


def test_an_encoding_shows_only_at_the_end(read):
    table = read(("x,g\n" + f"1,{'a' * 200}\n" * 6000 + "2,crème\n").encode("cp1252"))
    assert table.cells["g"][-1] == "crème"
