"""What may be private, where the model does not say.

The values decide what is written down. A column's name can only add to what is withheld.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from pytest_ledger.semantic.model import GuessedColumn, Model

FEW_VALUES = 25

_PERSONAL_SHAPE = re.compile(
    r"""\S@\S+  # an email address
    | \d+(\.\d+){3} | ([\da-f]{0,4}:){4}  # an IP address
    | ^(?!\d{4}-[01]\d-[0-3]\d\b|(19|20)\d\d-(19|20)\d\d$).*?(\d[ ().-]{0,2}){7}  # a phone or card
    | ^\d+[A-Za-z]?,?\ [A-Z]\w*\.?\ [A-Z] | [a-z]\ \d+[A-Za-z]?,\ \w  # a street address
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def _pattern(phrases: str) -> re.Pattern[str]:
    """Whole words of a name. A phrase also matches when written as one word, or as a plural."""
    choices = "|".join(phrase.replace("_", " ?") for phrase in phrases.split())
    return re.compile(rf"\b(?:{choices})(?:e?s)?\b")


_PEOPLE = """account_holder actor agent applicant attendee author beneficiary borrower buyer
    candidate cardholder child children citizen client contact cust customer doctor donor driver
    emp employee father guardian guest holder lead manager member mother nurse owner participant
    passenger patient payee payer people person personnel physician player profile reader recipient
    rep reviewer rider salesperson sender shopper spouse staff student subscriber teacher tenant
    user visitor voter worker"""
_PERSON = _pattern(_PEOPLE)
_PERSONAL = _pattern(
    """(?:e_mail|passport|licen[cs]e)_id
    e_mail phone telephone tel fax msisdn mobile_(?:no|num|number|phone) cell_(?:no|number|phone)
    (?:first|last|middle|given|family|maiden|sur|fore|nick|user|screen)_name fname lname
    ssn social_security national_(?:id|insurance) nino passport tax_(?:id|number)
    drivers?_licen[cs]e licen[cs]e_(?:no|num|number|plate)
    address address_line addr street zip zip_code post_code postal_code
    birth birth_(?:date|day) date_of_birth dob
    (?:card|cc|account|routing)_(?:no|num|number) credit_card cvv cvc iban bank_account
    password passwd pwd passcode passphrase secret token (?:api|private|access)_key
    ip ip_(?:addr|address) ipv imei salary salaries"""
)
# Long enough to be trusted inside a name that runs its words together: `custemail`.
_RUN_TOGETHER = re.compile(
    r"(?<!voic)email|password|(?:first|last|sur|user)name|birth(?:date|day)|phone(?:num|no$)"
    r"|(?:cust|customer|home|work|contact|user|billing|shipping|mailing)(?:phone|address)"
    r"|(?:cust|customer|employee|patient)name"
)
# A last word that makes it a fact about the personal thing: `email_status`, `address_id`.
_ABOUT = _pattern(
    """at campaign category channel city class clicked cnt confirmed consent count country domain
    enabled fk flag format id key kind length method opened opt_in opt_out promotion provider
    rate region sent sk source state status subject template total type used valid verified"""
)
_COUNTED = re.compile(r"(?:is|has|num|count|total|n|avg|number of) ")
_NAME = re.compile(r"(?:(?:full|display|legal|preferred) ?)?name")
_OF_PEOPLE = re.compile(r"mobile|cell|lat|latitude|lon|lng|longitude|login")
_ONLY_PEOPLE_HAVE = _pattern("e_mail e_mail_address birth_date date_of_birth dob gender ssn")
_TABLE_SUFFIX = _pattern(
    "all archive base current data detail dim hist history info list raw snapshot v"
)


def mark_personal(model: Model) -> list[str]:
    """Make sensitive, and return, each column that looks personal and says nothing itself."""
    marked = []
    for key, table in model.tables.items():
        of_people = _holds_people(model.table_name(key), table.columns)
        for name, column in table.columns.items():
            declared = "sensitive" in column.model_fields_set
            if not declared and _looks_personal(name, column.type, of_people):
                guess = {**dict(column), "sensitive": True, "values": None}
                table.columns[name] = GuessedColumn.model_validate(guess)
                marked.append(f"{key}.{name}")
    return marked


def _looks_personal(column: str, type_name: str | None, of_people: bool) -> bool:
    if type_name and type_name.lower().startswith("bool"):
        return False
    words = words_of(column)
    if _COUNTED.match(words):
        return False
    if found := [*_PERSONAL.finditer(words)] or [*_RUN_TOGETHER.finditer(words)]:
        return not _ABOUT.fullmatch(words[found[-1].end() :].strip().rpartition(" ")[2])
    if name := re.search(rf"\b{_NAME.pattern}$", words):
        owner = words[: name.start()].strip()
        if len(owner) > 1:  # `customer_name` or `product_name`; one letter is only a prefix
            return names_a_person(owner)
        return name[0].startswith("full") or of_people
    return bool(_OF_PEOPLE.fullmatch(words.rpartition(" ")[2])) and of_people


def is_category(value: str, rows_by_value: Mapping[str, int]) -> bool:
    """Whether several rows share the value, in a column of few values. It then names nobody."""
    few = len(rows_by_value) <= min(FEW_VALUES, 0.75 * sum(rows_by_value.values()))
    return few and rows_by_value.get(value, 0) > 1 and not value_looks_personal(value)


def value_looks_personal(value: str) -> bool:
    """Shaped like an email, street or IP address, or a phone, card or identity number."""
    return bool(_PERSONAL_SHAPE.search(value[:500]))


def squashed(value: str) -> str:
    """The same for values that differ only in case and spacing. `A-` is not `A`, nor `1-2` `12`."""
    between_words = r"(?<=[^\W\d_])[\s_-]+(?=[^\W_])|(?<=\d)[\s_-]+(?=[^\W\d_])|\s+"
    return re.sub(between_words, "", value.casefold())


@cache
def words_of(name: str) -> str:
    """`custEmail_2` is `cust email`."""
    return " ".join(_WORD.findall(name)).lower()


def names_a_person(words: str) -> bool:
    return any(match.end() == len(words) for match in _PERSON.finditer(words))


def _holds_people(table: str, columns: Iterable[str]) -> bool:
    """`dim_customers` does, and `customer_segments` does not. So does any table with an `email`."""
    if any(_ONLY_PEOPLE_HAVE.fullmatch(words_of(column)) for column in columns):
        return True
    words = words_of(table).split()
    while words and _TABLE_SUFFIX.fullmatch(words[-1]):
        words.pop()
    return names_a_person(" ".join(words))
