import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.statements import SheetOptions
from pytest_ledger.statements.expected import ExpectedValues


def read(*values, usual="point", **options):
    reader = ExpectedValues(values, SheetOptions(**options), usual)
    return [reader.read(value, "here").value for value in values]


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("$4,200,000.00", 4_200_000),
        ("(1,200)", -1200),
        ("($1,200.50)", -1200.5),
        ("-$5", -5),
        ("5-", -5),
        ("\u22125", -5),
        ("1.234,56 €", 1234.56),
        ("1\u202f234,5", 1234.5),
        ("CHF 1'234.50", 1234.5),
        ("12,34,567", 1_234_567),
        ("1.200", 1.2),
        ("0,125", 0.125),
        (".5", 0.5),
        ("4.2E+06", 4_200_000),
        ("\uff11\uff12\uff0e\uff15", 12.5),
        (" $ -   ", 0),
        (0, 0),
        ("Fact: soi.1", "fact:soi.1"),
        ("N/A", None),
        (float("nan"), None),
    ],
)
def test_spellings(given, meant):
    assert read(given) == [meant]


@pytest.mark.parametrize(
    "given", ["about 5", "4.2M", "1,2,3", "2024-01-01", "-", "12²", "1e999", 10**400, True, "fact:"]
)
def test_what_is_no_number_is_refused(given):
    with pytest.raises(LedgerError, match="here: the expected value"):
        read(given)


def test_other_values_settle_the_decimal_mark():
    assert read("1.200", "12,5") == [1200, 12.5]
    assert read("1,200", "12.5", usual=None) == [1200, 12.5]


@pytest.mark.parametrize("others", [[], ["1,5", "1.5"]])
def test_an_ambiguous_mark_needs_the_option(others):
    with pytest.raises(
        LedgerError, match=r"1\.200 with a decimal point and 1200 with .* --decimal"
    ):
        read("1.200", *others, usual=None)
    assert read("1.200", usual=None, decimal="comma") == [1200]


def test_a_percentage_needs_the_option():
    with pytest.raises(LedgerError, match=r"0\.125 or 12\.5; say which with --percent"):
        read("12.5%")
    assert read("12.5%", percent="fraction") + read("12.5 %", percent="points") == [0.125, 12.5]


def test_an_option_takes_only_its_choices():
    with pytest.raises(LedgerError, match="takes point or comma"):
        SheetOptions(decimal="dot")
