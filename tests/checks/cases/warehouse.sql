CREATE TABLE customers (id INTEGER, name VARCHAR, email VARCHAR, country VARCHAR, referred_by INTEGER, credit INTEGER, secret VARCHAR);
INSERT INTO customers VALUES
  (1, 'Alder', 'alder@example.com', 'UK', NULL, 100, 'a'), (2, 'Birch', 'birch@example.com', 'UK', 1, 100, 'b'),
  (3, 'Cedar', 'cedar@example.com', 'IE', 1, 300, 'c'), (4, 'Damson', 'damson@example.com', 'FR', 2, 50, 'd');

CREATE TABLE orders (id INTEGER, customer_id INTEGER, payer_id INTEGER, status VARCHAR, channel VARCHAR, total INTEGER, rate DOUBLE, placed_at TIMESTAMP, rep_id INTEGER, promo VARCHAR, priority INTEGER, tags VARCHAR[]);
INSERT INTO orders VALUES
  (1, 1, 1, 'paid', 'web', 30, 0.1, '2025-01-05 09:00', 1, 'SPRING', 1, ['a', 'b']),
  (2, 1, 2, 'paid', 'phone', 30, 0.2, '2025-01-31 15:00', 2, NULL, 2, ['a']),
  (3, 2, 2, 'shipped', 'web', 50, 0.1, '2025-02-10 12:00', 1, 'SUMMER', 1, ['b']),
  (4, 3, 3, 'refunded', 'web', 20, 0.0, '2025-02-14 18:00', 2, NULL, 1, ['c']),
  (5, NULL, NULL, 'paid', 'shop', 70, 0.3, '2025-03-01 08:00', 3, 'SPRING', 3, ['a', 'c']);

CREATE TABLE items (order_id INTEGER, line INTEGER, product_id INTEGER, quantity INTEGER, price INTEGER);
INSERT INTO items VALUES
  (1, 1, 1, 1, 10), (1, 2, 2, 1, 20), (2, 1, 1, 3, 10), (3, 1, 2, 1, 20), (3, 2, 3, 1, 30),
  (4, 1, 2, 1, 20), (5, 1, 1, 2, 10), (5, 2, 2, 1, 20), (5, 3, 3, 1, 30);

CREATE TABLE products AS SELECT range::INTEGER AS id, 'Product ' || range AS name, (range * 10)::INTEGER AS list_price FROM range(1, 41);

CREATE TABLE tickets (id INTEGER, customer_id INTEGER, minutes INTEGER, state VARCHAR);
INSERT INTO tickets VALUES (1, 1, 5, 'open'), (2, 1, 7, 'closed'), (3, 2, 9, 'spam'), (4, 1, 2, 'closed');

CREATE TABLE reps (id INTEGER, name VARCHAR);
INSERT INTO reps VALUES (1, 'North'), (2, 'South'), (3, 'West');

CREATE TABLE promos (code VARCHAR, campaign VARCHAR);
INSERT INTO promos VALUES ('SPRING', 'garden'), ('SUMMER', 'garden'), ('WINTER', 'indoor');

CREATE TABLE tiers (customer_id INTEGER, tier VARCHAR, valid_from DATE, valid_to DATE, is_current BOOLEAN);
INSERT INTO tiers VALUES
  (1, 'basic', '2024-01-01', '2025-01-20', false), (1, 'gold', '2025-01-20', '2099-01-01', true),
  (2, 'basic', '2024-01-01', '2099-01-01', true), (3, 'gold', '2024-01-01', '2099-01-01', true);

CREATE TABLE stock (product_id INTEGER, day DATE, units INTEGER);
INSERT INTO stock VALUES (1, '2025-01-01', 5), (1, '2025-01-02', 4), (2, '2025-01-01', 9), (3, '2025-01-02', 1);

CREATE TABLE bins (depot VARCHAR, bin INTEGER, zone VARCHAR);
INSERT INTO bins VALUES ('east', 1, 'dry'), ('east', 2, 'cold'), ('west', 1, 'cold'), ('west', 2, 'yard');

CREATE TABLE picks (id INTEGER, depot VARCHAR, bin INTEGER, units INTEGER);
INSERT INTO picks VALUES (1, 'east', 1, 3), (2, 'east', 1, 4), (3, 'west', 2, 5), (4, 'west', 1, 6);

CREATE TABLE settings AS SELECT 0.2 AS vat;
CREATE TABLE payroll AS SELECT 1 AS rep_id, 1000 AS wage;

CREATE SCHEMA "Field Ops";
CREATE TABLE "Field Ops"."Site-Visits" ("Visit Id" INTEGER, "Order" INTEGER, "Miles" INTEGER);
INSERT INTO "Field Ops"."Site-Visits" VALUES (1, 1, 4), (2, 1, 6), (3, 3, 8);
