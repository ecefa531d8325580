import pytest

from pytest_ledger.semantic.model import Column, Model, Table
from pytest_ledger.semantic.personal import mark_personal

PERSONAL = """t.email_id t.passport_id
    t.email t.EmailAddress t.custemail t.phone_number t.mobile_no t.FirstName t.last_name
    t.ssn t.address_line_2 t.billing_address t.zip t.date_of_birth t.birthdate t.card_number
    t.password_hash t.access_token t.ip t.last_login_ip t.customer_name t.sbCustName t.full_name
    customers.name dim_users.name customer.c_name employee_history.name people.mobile"""
INNOCENT = """t.product_name t.country t.name products.name customer_segments.name t.address_id
    t.email_status t.email_sent_at t.has_email t.total_tokens t.description t.shipping t.script
    t.hotel t.membership t.zipper t.birth_country customers.company_name t.file_name t.is_mobile
    users.id t.phone_type t.address_country t.voicemail"""


def marked(table, **columns):
    return mark_personal(Model(tables={table: Table(columns=columns)}))


@pytest.mark.parametrize("name", PERSONAL.split() + INNOCENT.split())
def test_by_name(name):
    table, column = name.split(".")
    assert marked(table, **{column: Column()}) == ([name] if name in PERSONAL.split() else [])


def test_a_table_with_an_email_holds_people():
    assert marked("t", name=Column(), email=Column()) == ["t.name", "t.email"]


def test_a_flag_or_a_declaration_is_left_alone():
    assert marked("t", phone=Column(type="BOOLEAN"), email=Column(sensitive=False)) == []
