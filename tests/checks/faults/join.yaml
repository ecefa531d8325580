cases:
  - name: own-keys-with-no-model
    setup: &billing |
      CREATE TABLE regions (region_id INTEGER, label TEXT);
      INSERT INTO regions VALUES (1,'north'), (2,'south'), (3,'east');
      CREATE TABLE accounts (account_id INTEGER, region_id INTEGER, plan TEXT);
      INSERT INTO accounts VALUES (1,2,'pro'), (2,1,'basic'), (3,2,'basic'), (4,3,'pro'), (5,1,'free');
      CREATE TABLE invoices (invoice_id INTEGER, account_id INTEGER, payer_id INTEGER, amount INTEGER);
      INSERT INTO invoices VALUES (1,3,3,10), (2,3,1,20), (3,1,1,35), (4,2,5,40);
      CREATE TABLE account_extras (account_id INTEGER, seats INTEGER);
      INSERT INTO account_extras VALUES (1,4), (2,1), (3,2);
      CREATE TABLE refunds (refund_id INTEGER, invoice_id INTEGER, approver_id INTEGER);
      INSERT INTO refunds VALUES (1,70,NULL), (2,71,NULL);
    wrong: SELECT a.plan, SUM(i.amount) AS billed FROM accounts a JOIN invoices i ON a.account_id = i.invoice_id GROUP BY a.plan
    right: SELECT a.plan, SUM(i.amount) AS billed FROM accounts a JOIN invoices i ON a.account_id = i.account_id GROUP BY a.plan
    want: defect
    fixable: true
    innocent:
      - SELECT a.plan, i.amount FROM invoices i JOIN accounts a ON a.account_id = i.payer_id
      - SELECT a.plan, x.seats FROM accounts a JOIN account_extras x ON x.account_id = a.account_id
      - SELECT r.refund_id, a.plan FROM refunds r LEFT JOIN accounts a ON a.account_id = r.approver_id
      - SELECT plan FROM accounts WHERE plan NOT IN (SELECT label FROM regions)
  - name: wrong-key-under-two-ctes
    setup: *billing
    wrong: |
      with a as (select * from accounts), r as (select region_id as id, label from regions)
      select r.label, count(*) as n from a join r on r.id = a.account_id group by r.label
    right: SELECT r.label, COUNT(*) AS n FROM accounts a JOIN regions r ON r.region_id = a.region_id GROUP BY r.label
    want: defect
    fixable: true
  - name: wrong-column-in-a-list
    setup: *billing
    wrong: SELECT plan FROM accounts WHERE account_id IN (SELECT invoice_id FROM invoices)
    right: SELECT plan FROM accounts WHERE account_id IN (SELECT account_id FROM invoices)
    want: defect
    fixable: true
  - name: wrong-column-in-exists
    setup: *billing
    wrong: SELECT plan FROM accounts a WHERE NOT EXISTS (SELECT 1 FROM invoices i WHERE i.invoice_id = a.account_id)
    right: SELECT plan FROM accounts a WHERE NOT EXISTS (SELECT 1 FROM invoices i WHERE i.account_id = a.account_id)
    want: defect
    fixable: true
  - name: table-between-left-out
    setup: *billing
    wrong: |
      SELECT r.label, SUM(i.amount) AS billed
      FROM regions r
      JOIN invoices i ON i.account_id = r.region_id
      GROUP BY r.label
    right: |
      SELECT r.label, SUM(i.amount) AS billed FROM regions r JOIN accounts a ON a.region_id = r.region_id
      JOIN invoices i ON i.account_id = a.account_id GROUP BY r.label
    want: defect
    fixable: true
  - name: joined-to-the-wrong-source
    setup: *billing
    wrong: SELECT r.label, i.amount FROM regions r JOIN accounts a ON a.region_id = r.region_id JOIN invoices i ON i.account_id = r.region_id
    right: SELECT r.label, i.amount FROM regions r JOIN accounts a ON a.region_id = r.region_id JOIN invoices i ON i.account_id = a.account_id
    want: defect
    fixable: true
  - name: comma-with-no-condition
    setup: *billing
    wrong: SELECT r.label, a.plan FROM regions r, accounts a WHERE a.plan = 'pro' OR a.plan = 'free'
    right: SELECT r.label, a.plan FROM regions r, accounts a WHERE a.plan IN ('pro', 'free') AND a.region_id = r.region_id
    want: defect
    fixable: true
  - name: cross-join-with-a-reference
    setup: *billing
    model: |
      tables:
        regions: {key: region_id, columns: [region_id, label]}
        accounts: {columns: [region_id, plan]}
      relationships:
        - {from: accounts.region_id, to: regions.region_id}
    wrong: SELECT r.label, a.plan FROM regions r CROSS JOIN accounts a ORDER BY 1
    right: SELECT r.label, a.plan FROM regions r JOIN accounts a ON a.region_id = r.region_id
    want: defect
    fixable: true
  - name: only-not-equal
    setup: *billing
    wrong: SELECT DISTINCT a.plan FROM accounts a JOIN invoices i ON i.account_id <> a.account_id
    right: SELECT plan FROM accounts WHERE account_id NOT IN (SELECT account_id FROM invoices)
    want: noted
    innocent:
      - SELECT a.label, b.label AS away FROM regions a JOIN regions b ON a.region_id <> b.region_id
  - name: arithmetic-on-a-key
    setup: *billing
    wrong: SELECT a.plan, i.amount FROM invoices i JOIN accounts a ON a.account_id = i.account_id + 1
    right: SELECT a.plan, i.amount FROM invoices i JOIN accounts a ON a.account_id = COALESCE(i.payer_id, i.account_id)
    want: noted
  - name: sparse-tables
    setup: *billing
    wrong: SELECT i.invoice_id, r.refund_id FROM invoices i LEFT JOIN refunds r ON r.invoice_id = i.invoice_id
    want: noted
  - name: an-empty-table
    setup: |
      CREATE TABLE fares (fare_id INTEGER, voucher_id INTEGER);
      INSERT INTO fares VALUES (1, 7), (2, NULL);
      CREATE TABLE vouchers (voucher_id INTEGER, worth INTEGER);
    wrong: SELECT f.fare_id, v.worth FROM fares f LEFT JOIN vouchers v ON v.voucher_id = f.voucher_id
    want: noted
  - name: id-and-id-on-sqlite
    engine: sqlite
    setup: &pets |
      CREATE TABLE owners (id INTEGER, name TEXT, town TEXT);
      INSERT INTO owners VALUES (1,'Ida','Ayr'), (2,'Jon','Ely'), (3,'Kit','Rye');
      CREATE TABLE pets (id INTEGER, owner_id INTEGER, kind TEXT);
      INSERT INTO pets VALUES (1,2,'cat'), (2,2,'dog'), (3,1,'cat');
      CREATE TABLE profiles (id INTEGER, theme TEXT);
      INSERT INTO profiles VALUES (1,'dark'), (2,'light'), (3,'dark');
      CREATE TABLE vets (id INTEGER, town TEXT);
      INSERT INTO vets VALUES (1,'Ely'), (2,'Hull'), (3,'Bath'), (4,'York');
    wrong: SELECT o.town, p.kind FROM owners o JOIN pets p USING (id)
    right: SELECT o.town, p.kind FROM owners o JOIN pets p ON p.owner_id = o.id
    want: defect
    fixable: true
    innocent:
      - SELECT o.town, p.theme FROM owners o JOIN profiles p ON p.id = o.id
      - SELECT o.id, v.id FROM owners o JOIN vets v ON v.town = o.town
  - name: id-and-id-with-nothing-better
    setup: *pets
    wrong: SELECT p.kind, v.town FROM pets p JOIN vets v ON v.id = p.id
    want: noted
  - name: natural-takes-a-name-too
    setup: |
      CREATE TABLE teams (team_id INTEGER, name TEXT, city TEXT);
      INSERT INTO teams VALUES (1,'Owls','Ayr'), (2,'Bees','Ely');
      CREATE TABLE players (player_id INTEGER, team_id INTEGER, city TEXT);
      INSERT INTO players VALUES (1,1,'Ayr'), (2,1,'Rye'), (3,2,'Ely');
    wrong: SELECT name, COUNT(*) AS n FROM players NATURAL JOIN teams GROUP BY name
    right: SELECT name, COUNT(*) AS n FROM players JOIN teams USING (team_id) GROUP BY name
    want: defect
    fixable: true
  - name: timestamp-and-days
    setup: |
      CREATE TABLE tage (tag DATE, feiertag INTEGER);
      INSERT INTO tage VALUES ('2026-03-01',1), ('2026-03-02',0), ('2026-03-03',0);
      CREATE TABLE calls (call_id INTEGER, made_at TIMESTAMP);
      INSERT INTO calls VALUES (1,'2026-03-01 09:00:00'), (2,'2026-03-02 10:30:00'), (3,'2026-03-02 00:00:00'), (4,'2026-03-02 11:00:00');
    wrong: SELECT t.tag, COUNT(c.call_id) AS n FROM tage t LEFT JOIN calls c ON c.made_at = t.tag GROUP BY t.tag
    right: SELECT t.tag, COUNT(c.call_id) AS n FROM tage t LEFT JOIN calls c ON CAST(c.made_at AS DATE) = t.tag GROUP BY t.tag
    want: defect
    fixable: true
    innocent:
      - SELECT t.tag, c.call_id FROM calls c CROSS JOIN tage t
  - name: half-a-key-in-using
    setup: &rooms |
      CREATE TABLE rooms (hotel TEXT, room_no INTEGER, wing TEXT);
      INSERT INTO rooms VALUES ('a',1,'old'), ('a',2,'old'), ('b',1,'new'), ('b',2,'sea');
      CREATE TABLE nights (hotel TEXT, room_no INTEGER, paid INTEGER);
      INSERT INTO nights VALUES ('a',1,50), ('a',1,55), ('a',2,60), ('b',1,90), ('b',2,120);
    wrong: SELECT wing, SUM(paid) AS paid FROM nights JOIN rooms USING (room_no) GROUP BY wing HAVING SUM(paid) > 0
    right: SELECT wing, SUM(paid) AS paid FROM nights JOIN rooms USING (hotel, room_no) GROUP BY wing
    want: defect
    fixable: true
    innocent:
      - SELECT r.wing, MAX(n.paid) AS dearest_in_hotel FROM rooms r JOIN nights n ON n.hotel = r.hotel GROUP BY r.wing
      - SELECT r.wing, SUM(n.paid) AS paid FROM nights n JOIN rooms r ON r.room_no = n.room_no WHERE r.hotel = 'a' AND n.hotel = 'a' GROUP BY r.wing
  - name: half-a-key-listed
    setup: *rooms
    wrong: SELECT r.wing, n.paid FROM nights n, rooms r WHERE n.room_no = r.room_no
    right: SELECT r.wing, n.paid FROM nights n, rooms r WHERE n.room_no = r.room_no AND n.hotel = r.hotel
    want: defect
    fixable: true
  - name: half-a-key-that-repeats-no-row
    setup: |
      CREATE TABLE drafts (doc INTEGER, rev INTEGER, is_last INTEGER);
      INSERT INTO drafts VALUES (1,1,0), (1,2,1), (2,1,1);
      CREATE TABLE pages (doc INTEGER, rev INTEGER, words INTEGER);
      INSERT INTO pages VALUES (1,1,100), (1,2,120), (1,2,30), (2,1,80);
    model: |
      tables:
        drafts: {key: [doc, rev], columns: [doc, rev, is_last]}
        pages: {columns: [doc, rev, words]}
      relationships:
        - {from: [pages.doc, pages.rev], to: [drafts.doc, drafts.rev]}
    wrong: SELECT SUM(p.words) AS words FROM drafts d JOIN pages p ON p.doc = d.doc WHERE d.is_last = 1
    right: SELECT SUM(p.words) AS words FROM drafts d JOIN pages p ON p.doc = d.doc AND p.rev = d.rev WHERE d.is_last = 1
    want: noted
  - name: history-known-by-its-dates
    family: fan_out
    engine: sqlite
    setup: |
      CREATE TABLE zonas (tienda INTEGER, zona TEXT, desde TEXT, hasta TEXT);
      INSERT INTO zonas VALUES (1,'norte','2026-01-01','2026-01-31'), (1,'sur','2026-02-01',NULL), (2,'sur','2026-01-01',NULL);
      CREATE TABLE ventas (tienda INTEGER, dia TEXT, importe INTEGER);
      INSERT INTO ventas VALUES (1,'2026-01-10',5), (1,'2026-02-10',7), (2,'2026-02-11',9);
      CREATE TABLE tiendas (tienda INTEGER, metros INTEGER);
      INSERT INTO tiendas VALUES (1,80), (2,120);
    wrong: |
      WITH todo AS (SELECT z.zona, v.importe FROM ventas v JOIN zonas z ON z.tienda = v.tienda)
      SELECT zona, SUM(importe) AS importe FROM todo GROUP BY zona
    right: SELECT z.zona, SUM(v.importe) AS importe FROM ventas v JOIN zonas z ON z.tienda = v.tienda AND z.hasta IS NULL GROUP BY z.zona
    want: defect
    innocent:
      - SELECT z.zona, SUM(t.metros) AS alguna_vez FROM tiendas t JOIN zonas z ON z.tienda = t.tienda GROUP BY z.zona
  - name: every-pair-on-purpose
    setup: *billing
    wrong: SELECT r.label, x.seats FROM regions r CROSS JOIN account_extras x
    want: noted
    may_note: true
    innocent:
      - SELECT r.label, COUNT(CASE WHEN a.region_id = r.region_id THEN 1 END) FROM regions r, accounts a GROUP BY r.label
      - |
        SELECT a.plan, b.plan FROM accounts a
        JOIN accounts b ON a.account_id < b.account_id AND LENGTH(a.plan) % 2 = LENGTH(b.plan) % 2
