import gzip
import io

import numpy as np
import pandas as pd
import pytest

import pyrstats
from pyrstats import datasets, read_csv, read_csv2, read_table
from tests.support.reference import load_fixture

CASES = load_fixture("base/reading")
CLEAN = "y,x,kind\n1.5,2,None\n2.5,3,b\n3.5,4,b\n"


@pytest.mark.parametrize("name", CASES)
def test_frames_match_r(name):
    case = CASES[name]
    options = {key.replace(".", "_"): value for key, value in (case["options"] or {}).items()}
    actual = getattr(pyrstats, case["reader"].replace(".", "_"))(text=case["text"], **options)
    pd.testing.assert_frame_equal(actual, datasets.from_record(case["frame"]), check_exact=True)


def test_numbers_round_trip_exactly():
    values = np.random.default_rng(0).standard_normal(2000) * 1e-7
    text = "\n".join(["x", *map(repr, values.tolist())])
    np.testing.assert_array_equal(read_csv(io.StringIO(text)).x, values)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        "sep=,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        ",,\n" + CLEAN.replace("b\n3", "b\n,,\n\n3") + ",,\n",
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", ",\n").replace("kind,", "kind"),
    ],
)
def test_spreadsheet_export_variants_give_the_same_frame(text, tmp_path):
    (tmp_path / "data.csv").write_bytes(text.encode())
    pd.testing.assert_frame_equal(read_csv(tmp_path / "data.csv"), read_csv(text=CLEAN))


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_table, CLEAN, "header=True"),
        (read_csv, "y;x\n1;2\n3;4;5;6\n", "read_csv2"),
        (read_csv, "weight, kg;n\n1,5;2\n2,5;3\n", "both ',' and ';'"),
        (read_csv, "y;x\n1.500;2\n2.250;3\n", "'1.500' can be a decimal"),
        (read_csv, "y\tx\n1,500\t2\n2,250\t3\n", "'1,500' can be a decimal"),
        (read_csv2, "weight, kg\n1,5\n2,5\n", "is one field"),
        (read_table, "id dose group\n1 5 a\n2 b\n", "line 3 has 2 field"),
        (read_table, '# note\n"a\nb" 1\n\nc\n', "line 5 has 1 field"),
        (read_table, "'90s 1\n'80s 2\n", "line 1 opens a quote"),
        (read_csv, 'y,g\n1,a\n2,"b\n3,"c"\n', "line 3 opens a quote"),
        (read_csv, "y,g\n1,a,b\n2,c\n3,d\n", "line 2 has 3 field"),
        (read_csv, "y;x\n1.261,5;2\n72,25;3\n", "thousands"),
        (read_csv, "y;x\n1\xa0261,5;2\n72,25;3\n", "thousands"),
        (read_table, "1 #DIV/0! 2\n3 4 5\n6 7 8\n", "line 2 has 3"),
        (read_table, "3 4 5\n1 #DIV/0! 2\n", "comment_char"),
        (read_csv, "y\n1.5\n−2.5\n", "'−2.5'. Save it without a number format"),
        (read_csv, "y\n(1.5)\nNA\n2\n", "number format"),
        (read_csv, "y\n1.5-\n2\n", "number format"),
        (read_csv2, "y;x\n1\xa0261,5;1\n2;2\n", "number format"),
        (read_csv, "", "empty"),
        (read_table, "# note\n \n", "empty"),
        (read_csv, 'y,x\n"1,5",2\n"2,5",3\n', "column 'y' has '1,5'"),
        (read_csv2, CLEAN.replace(",", ";"), 'dec="."'),
        (read_csv, 'y,x\n"1,500.25",2\n2.5,3\n', "thousands"),
        (read_csv, "Survey\n" + CLEAN, "title"),
        (read_csv, "Survey,,\n,,\n" + CLEAN, "title"),
        (read_csv, "Survey\ny,x\n1,2\n3,4\n", "title"),
        (read_table, "y x\n1 2\n3 4\n", "header=True"),
        (read_table, "1 2\n3\n", "line 2 has 1 field"),
        (read_csv, CLEAN + "1,2,3,4,5\n", "line 5"),
        (read_csv, CLEAN + "1,2,3,4\n", "line 5"),
    ],
)
def test_invalid_layouts_report_their_cause(reader, text, message):
    with pytest.raises(ValueError, match=message):
        reader(text=text)


def test_col_classes_override_type_inference():
    frame = read_csv(text='id,code\n007,"1,2"\n', colClasses={"id": "character", "code": "factor"})
    assert (frame.id[0], list(frame.code.cat.categories)) == ("007", ["1,2"])
    with pytest.raises(ValueError, match="'kind' is not numeric: it has 'None'"):
        read_csv(text=CLEAN, colClasses="numeric")


def test_one_based_row_names_index_is_rejected():
    with pytest.raises(ValueError, match="count from 0"):
        read_csv(text=",x\na,1\nb,2\n", row_names=1)


@pytest.mark.parametrize("case", load_fixture("base/reading_random"))
def test_random_frames_round_trip(case):
    options = {} if case["reader"] == "read.table" else {"row_names": 0}
    actual = getattr(pyrstats, case["reader"].replace(".", "_"))(text=case["text"], **options)
    pd.testing.assert_frame_equal(actual, datasets.from_record(case["frame"]), check_exact=True)


@pytest.mark.parametrize("reader", [read_csv, read_csv2, read_table])
@pytest.mark.parametrize(("sep", "dec"), [";.", ";,", "\t.", "\t,", "|.", ",."])
def test_separator_is_detected(reader, sep, dec):
    text = CLEAN.replace(",", sep).replace(".", dec)
    default_sep, default_dec = {read_csv: ",.", read_csv2: ";,", read_table: "\t."}[reader]
    if sep == default_sep and dec != default_dec:
        with pytest.raises(ValueError, match=f'dec="{dec}"'):
            reader(text=text, header=True)
    else:
        pd.testing.assert_frame_equal(reader(text=text, header=True), read_csv(text=CLEAN))


def test_padded_separator_is_detected():
    assert read_table(text="y, x\n1, 2\n", header=True).to_dict("list") == {"y": [1], "x": [2]}


def test_explicit_separator_is_not_overridden():
    with pytest.raises(ValueError, match="read_csv2"):
        read_csv(text=CLEAN.replace(",", ";"), sep=",")


def test_quotes_that_r_misreads():
    assert list(read_csv(text='item,n\n5" pipe,1\n3" tube,2\n').item) == ['5" pipe', '3" tube']
    text = '"item"\t"n"\n"1"\t"5\\" pipe"\t1\n"2"\t"3\\""\t2\n'  # write.table(sep = "\t")
    assert list(read_table(text=text, sep="\t").item) == ['5" pipe', '3"']


def test_indented_comment_before_the_header():
    frame = read_table(text="  # note\ny x\n\t# more\n1 2\n", header=True)
    assert frame.to_dict("list") == {"y": [1], "x": [2]}


@pytest.mark.parametrize(
    ("name", "codec"), [("UTF-8-BOM", "utf-8"), ("UCS-2LE", "utf-16-le"), ("UTF-16", "utf-16-be")]
)
def test_r_encoding_names(name, codec):
    content = io.BytesIO("\ufeffé,x\r\n1,2\r\n".encode(codec))
    assert list(read_csv(content, fileEncoding=name)) == ["é", "x"]
    assert not content.closed


@pytest.mark.parametrize("codec", ["cp1252", "utf-16", "utf-16-le"])
def test_wrong_encoding_names_the_argument(codec):
    text = "é,x\n1,2\n" if codec == "cp1252" else CLEAN
    with pytest.raises(ValueError, match="fileEncoding="):
        read_csv(io.BytesIO(text.encode(codec)))


@pytest.mark.parametrize(
    "options", [{"sep": ", "}, {"comment_char": "//"}, {"fileEncoding": "x"}, {"na_strings": [-9]}]
)
def test_invalid_arguments_are_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        read_csv(text=CLEAN, **options)


def test_compressed_file_and_url(tmp_path):
    path = tmp_path / "data.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    for file in (path, path.as_uri()):
        pd.testing.assert_frame_equal(read_csv(file), read_csv(text=CLEAN))


@pytest.mark.parametrize("row_count", [1, 9_000, 30_000, 40_000])
def test_nrows_equals_the_first_rows_across_chunks(row_count):
    text = "y,g\n" + "".join(f'{row},"a\nb,{row}"\n' for row in range(30_000))
    pd.testing.assert_frame_equal(
        read_csv(text=text, nrows=row_count), read_csv(text=text)[:row_count]
    )
