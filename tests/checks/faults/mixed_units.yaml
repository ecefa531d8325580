cases:
  - name: three-currencies
    setup: |
      CREATE TABLE payments (id INTEGER PRIMARY KEY, currency TEXT, amount INTEGER, amount_eur INTEGER,
        items INTEGER);
      INSERT INTO payments VALUES (1,'EUR',100,100,2), (2,'JPY',16000,98,1), (3,'USD',50,46,3), (4,'EUR',20,20,1);
    wrong: SELECT SUM(amount) AS revenue FROM payments
    right: SELECT currency, SUM(amount) AS revenue FROM payments GROUP BY currency
    want: noted
    why: Yen are added to euros; nothing but its name says which column the currency describes.
    innocent:
      - SELECT SUM(amount_eur) AS revenue FROM payments
      - SELECT SUM(items) AS items FROM payments
  - name: declared-currency
    family: aggregation
    setup: |
      CREATE TABLE invoices (invoice_id INTEGER, issued_on DATE, currency TEXT, total INTEGER);
      INSERT INTO invoices VALUES (1,'2026-01-05','GBP',300), (2,'2026-01-05','SEK',4000), (3,'2026-01-06','GBP',120);
    model: |
      tables:
        invoices: {key: [invoice_id], columns: [invoice_id, issued_on, currency, total]}
      metrics:
        invoiced: {sql: SUM(invoices.total), non_additive_over: [invoices.currency]}
    wrong: SELECT issued_on, SUM(total) AS invoiced FROM invoices GROUP BY issued_on
    right: SELECT issued_on, currency, SUM(total) AS invoiced FROM invoices GROUP BY issued_on, currency
    want: defect
    why: The model forbids adding across currencies, and 5 January holds two.
    innocent:
      - SELECT issued_on, SUM(total) AS invoiced FROM invoices WHERE currency = 'GBP' GROUP BY issued_on
  - name: kilos-and-pounds
    setup: |
      CREATE TABLE loads (dock TEXT, weight INTEGER, weight_unit TEXT, price INTEGER);
      INSERT INTO loads VALUES ('a',5,'kg',1), ('a',9,'lb',2), ('b',1,'kg',3);
    wrong: WITH l AS (SELECT dock, weight AS w FROM loads) SELECT dock, SUM(w) FROM l GROUP BY dock
    right: SELECT dock, SUM(CASE WHEN weight_unit = 'lb' THEN weight * 0.4536 ELSE weight END) FROM loads GROUP BY dock
    want: noted
    innocent:
      - SELECT SUM(price) FROM loads
