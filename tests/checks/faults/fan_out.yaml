about: A join repeats the rows that an aggregate measures.
cases:
  - name: one-side-beside-the-many-side
    setup: &garage |
      CREATE TABLE owners (owner_id INTEGER, town VARCHAR, age INTEGER);
      INSERT INTO owners VALUES (1,'Ely',30), (2,'Ely',50), (3,'Hove',44), (4,'Hove',20);
      CREATE TABLE jobs (job_id INTEGER, owner_id INTEGER, labour INTEGER, done_on DATE);
      INSERT INTO jobs VALUES (1,1,100,'2026-01-05'), (2,1,60,'2026-01-06'), (3,2,80,'2026-02-01'),
        (4,3,100,'2026-02-03'), (5,3,45,'2026-03-01'), (6,1,70,'2026-03-02');
      CREATE TABLE parts (part_id INTEGER, job_id INTEGER, maker VARCHAR, cost INTEGER);
      INSERT INTO parts VALUES (1,1,'acme',10), (2,1,'acme',15), (3,1,'bolt',7), (4,2,'bolt',20),
        (5,3,'acme',30), (6,3,'acme',5), (7,4,'bolt',9), (8,6,'acme',12);
      CREATE TABLE calls (call_id INTEGER, owner_id INTEGER, minutes INTEGER);
      INSERT INTO calls VALUES (1,1,5), (2,1,8), (3,2,3), (4,3,4), (5,3,6), (6,3,2), (7,4,9);
    wrong: |
      SELECT j.owner_id, SUM(j.labour) AS labour, SUM(p.cost) AS parts, COUNT(p.part_id) AS n,
        AVG(p.cost) AS mean, MAX(p.cost) AS dearest
      FROM jobs j LEFT JOIN parts p ON p.job_id = j.job_id AND p.cost > 5 GROUP BY 1
    right: |
      SELECT j.owner_id, SUM(j.labour), SUM(p.cost), SUM(p.n), SUM(p.cost) * 1.0 / SUM(p.n), MAX(p.top)
      FROM jobs j LEFT JOIN (SELECT job_id, SUM(cost) AS cost, COUNT(*) AS n, MAX(cost) AS top
        FROM parts WHERE cost > 5 GROUP BY 1) p ON p.job_id = j.job_id GROUP BY 1
    want: defect
    fixable: true

  - name: many-side-first-and-only-filtering
    setup: *garage
    wrong: |
      SELECT o.town, SUM(j.labour) AS labour FROM parts p, jobs j, owners o
      WHERE p.job_id = j.job_id AND (p.maker = 'acme' OR p.cost > 15) AND o.owner_id = j.owner_id
      GROUP BY o.town
    right: |
      SELECT o.town, SUM(j.labour) FROM jobs j JOIN owners o ON o.owner_id = j.owner_id
      WHERE j.job_id IN (SELECT job_id FROM parts WHERE maker = 'acme' OR cost > 15) GROUP BY 1
    want: defect
    fixable: true

  - name: chasm
    setup: *garage
    wrong: |
      SELECT o.town, SUM(j.labour) AS labour, SUM(c.minutes) AS minutes FROM owners o
      LEFT JOIN jobs j USING (owner_id) LEFT JOIN calls c USING (owner_id)
      GROUP BY o.town HAVING SUM(j.labour) > 0 ORDER BY SUM(j.labour) DESC
    right: SELECT 'Ely', 310, 16 UNION ALL SELECT 'Hove', 145, 21
    want: defect
    fixable: true

  - name: count-beside-a-sum-of-the-many-side
    setup: *garage
    wrong: SELECT COUNT(j.job_id) AS jobs, SUM(p.cost) AS cost FROM jobs j JOIN parts p ON p.job_id = j.job_id
    right: SELECT COUNT(DISTINCT job_id), SUM(cost) FROM parts
    want: defect
    fixable: true

  - name: through-a-chain-of-ctes
    setup: *garage
    wrong: |
      WITH joined AS (SELECT j.labour, j.owner_id, p.maker FROM jobs j JOIN parts p ON p.job_id = j.job_id),
      kept AS (SELECT * FROM joined WHERE labour > 60)
      SELECT owner_id, SUM(labour) AS labour, COUNT(DISTINCT maker) AS makers FROM kept GROUP BY owner_id
    right: SELECT 1, 170, 2 UNION ALL SELECT 2, 80, 1 UNION ALL SELECT 3, 100, 1
    want: defect
    fixable: true

  - name: a-join-that-does-nothing-in-a-subquery
    setup: *garage
    wrong: |
      SELECT owner_id FROM owners WHERE age * 3 < (SELECT SUM(j.labour) FROM jobs j
        LEFT JOIN parts p ON p.job_id = j.job_id WHERE j.owner_id = owners.owner_id)
    right: SELECT 1 UNION ALL SELECT 3
    want: defect
    fixable: true
    not_on: [mariadb, trino]  # it has no correlated derived table, which the true answer needs

  - name: three-levels
    setup: *garage
    wrong: |
      SELECT SUM(o.age) AS ages, SUM(j.labour) AS labour, SUM(p.cost) AS cost FROM owners o
      JOIN jobs j ON j.owner_id = o.owner_id JOIN parts p ON p.job_id = j.job_id
    right: SELECT 124, 410, 108
    want: defect
    fixable: true

  - name: sum-of-a-list
    setup: *garage
    wrong: SELECT list_sum(list(j.labour)) AS labour FROM jobs j JOIN parts p ON p.job_id = j.job_id
    right: SELECT SUM(labour) FROM jobs WHERE job_id <> 5
    want: defect
    fixable: true
    not_on: [sqlite, postgres, mariadb]

  - name: sum-of-outer-columns
    setup: *garage
    wrong: SELECT (SELECT SUM(j.labour)) AS labour FROM jobs j JOIN parts p ON p.job_id = j.job_id
    right: SELECT SUM(labour) FROM jobs WHERE job_id <> 5
    want: defect
    fixable: true

  - name: average-over-the-table-after-from
    setup: *garage
    wrong: SELECT AVG(o.age) AS age FROM jobs j JOIN owners o ON o.owner_id = j.owner_id
    right: SELECT AVG(age) FROM owners WHERE owner_id IN (SELECT owner_id FROM jobs)
    want: noted

  - name: average-of-the-table-after-from
    setup: *garage
    wrong: SELECT AVG(o.age) AS age FROM owners o JOIN jobs j ON o.owner_id = j.owner_id
    right: SELECT AVG(age) FROM owners WHERE owner_id IN (SELECT owner_id FROM jobs)
    want: defect
    fixable: true

  - name: repeats-that-change-nothing
    setup: *garage
    wrong: |
      SELECT o.town FROM owners o JOIN jobs j ON j.owner_id = o.owner_id
      JOIN calls c ON c.owner_id = o.owner_id GROUP BY o.town HAVING SUM(j.labour) > 0
    want: noted

  - name: having-excludes-the-repeats
    setup: *garage
    wrong: |
      SELECT j.job_id, SUM(j.labour) AS labour FROM jobs j JOIN parts p ON p.job_id = j.job_id
      GROUP BY j.job_id HAVING COUNT(*) = 1
    want: noted
    innocent:
      - |
        SELECT p.part_id, SUM(j.labour) FROM jobs j JOIN parts p ON p.job_id = j.job_id
        GROUP BY ROLLUP (p.part_id) HAVING p.part_id IS NOT NULL

  - name: divided-out-again
    setup: *garage
    wrong: |
      SELECT j.owner_id, SUM(j.labour) / COUNT(DISTINCT c.call_id) AS labour
      FROM jobs j JOIN calls c ON c.owner_id = j.owner_id GROUP BY j.owner_id
    want: noted

  - name: shares-by-any-name
    setup: |
      CREATE TABLE ventas (id INTEGER PRIMARY KEY, equipo INTEGER, importe INTEGER);
      INSERT INTO ventas VALUES (1,1,100), (2,1,40), (3,2,60), (4,2,10);
      CREATE TABLE reparto (equipo INTEGER, persona INTEGER, cuota DOUBLE, share DOUBLE);
      INSERT INTO reparto VALUES (1,1,0.5,0.9), (1,2,0.25,0.8), (1,4,0.25,0.1), (2,1,0.25,0.7), (2,3,0.5,0.7), (2,4,0.25,0.1);
    wrong: SELECT SUM(v.importe * r.share) FROM ventas v JOIN reparto r ON r.equipo = v.equipo
    want: defect
    innocent:
      - SELECT SUM(v.importe * r.cuota) FROM ventas v JOIN reparto r ON r.equipo = v.equipo
      - SELECT SUM(v.importe * r.cuota) FROM ventas v JOIN reparto r ON r.equipo = v.equipo WHERE r.persona < 4

  - name: total-spread-over-its-days
    setup: &stays |
      CREATE TABLE stays (id INTEGER PRIMARY KEY, a DATE, b DATE, x INTEGER, y INTEGER);
      INSERT INTO stays VALUES (1,'2026-01-01','2026-01-02',90,90), (2,'2026-01-01','2026-01-04',60,180),
        (3,'2026-01-02','2026-01-06',70,280), (4,'2026-01-03','2026-01-05',80,160);
      CREATE TABLE days (day DATE PRIMARY KEY);
      INSERT INTO days VALUES ('2026-01-01'), ('2026-01-02'), ('2026-01-03'), ('2026-01-04'), ('2026-01-05');
    wrong: SELECT SUM(s.y) FROM stays s JOIN days d ON d.day >= s.a AND d.day < s.b
    right: SELECT SUM(y) FROM stays
    want: defect
    fixable: true

  - name: rate-for-each-of-its-days
    setup: *stays
    wrong: SELECT SUM(s.x) FROM stays s JOIN days d ON d.day >= s.a AND d.day < s.b
    want: noted

  - name: price-for-each-sale
    setup: |
      CREATE TABLE dishes (id INTEGER PRIMARY KEY, preis INTEGER);
      INSERT INTO dishes VALUES (1,9), (2,12);
      CREATE TABLE meals (id INTEGER PRIMARY KEY, dish_id INTEGER, served_on DATE);
      INSERT INTO meals VALUES (1,1,'2026-01-01'), (2,1,'2026-01-02'), (3,2,'2026-01-02');
    wrong: SELECT SUM(d.preis) FROM meals m JOIN dishes d ON d.id = m.dish_id
    want: noted

  - name: unnest
    setup: |
      CREATE TABLE trips (id INTEGER PRIMARY KEY, fare INTEGER, tolls INTEGER[]);
      INSERT INTO trips VALUES (1,30,[2,3]), (2,12,[1]), (3,50,[4,4,1]);
    wrong: SELECT SUM(t.fare) AS fares, SUM(u.toll) AS tolls FROM trips t, UNNEST(t.tolls) AS u(toll)
    right: SELECT SUM(fare), SUM(list_sum(tolls)) FROM trips
    want: defect
    fixable: true
    not_on: [sqlite, postgres, mariadb]

  - name: view
    engine: sqlite
    setup: |
      CREATE TABLE loans (loan_id INTEGER PRIMARY KEY, branch TEXT, principal INTEGER);
      INSERT INTO loans VALUES (1,'n',500), (2,'n',500), (3,'s',200);
      CREATE TABLE repayments (id INTEGER PRIMARY KEY, loan_id INTEGER REFERENCES loans, paid INTEGER);
      INSERT INTO repayments VALUES (1,1,50), (2,1,60), (3,2,70), (4,3,10), (5,3,20);
      CREATE VIEW book AS SELECT l.loan_id AS loan, branch, principal, paid FROM loans l JOIN repayments USING (loan_id);
    wrong: select branch, sum(principal) as lent, sum(paid) as paid from book where paid > 10 group by branch
    right: SELECT 'n', 1000, 180 UNION ALL SELECT 's', 200, 20
    want: defect
    fixable: true

  - name: versions-are-not-merged-away
    setup: |
      CREATE TABLE fares (id INTEGER PRIMARY KEY, rider INTEGER, fare INTEGER);
      INSERT INTO fares VALUES (1,1,5), (2,1,6), (3,2,7);
      CREATE TABLE plans (rider INTEGER, plan VARCHAR, valid_from DATE, valid_to DATE);
      INSERT INTO plans VALUES (1,'a','2026-01-01','2026-02-01'), (1,'b','2026-02-01','2026-03-01'),
        (1,'a','2026-03-01',NULL), (2,'a','2026-01-01',NULL);
    wrong: SELECT p.plan, SUM(f.fare) FROM fares f JOIN plans p ON p.rider = f.rider GROUP BY 1
    want: defect
    fixable: false

  - name: capacity-for-each-day
    setup: |
      CREATE TABLE halls (id INTEGER PRIMARY KEY, seats INTEGER);
      INSERT INTO halls VALUES (1,90), (2,40);
      CREATE TABLE days (day DATE PRIMARY KEY);
      INSERT INTO days VALUES ('2026-01-01'), ('2026-01-02'), ('2026-01-03');
    wrong: SELECT SUM(h.seats) AS seat_days FROM halls h CROSS JOIN days d
    want: noted

  - name: small-rates-are-no-shares
    setup: |
      CREATE TABLE bills (id INTEGER PRIMARY KEY, zone INTEGER, amount INTEGER);
      INSERT INTO bills VALUES (1,1,100), (2,1,40), (3,2,60), (4,3,10);
      CREATE TABLE levies (zone INTEGER, rate DOUBLE);
      INSERT INTO levies VALUES (1,0.1), (1,0.2), (2,0.5), (2,0.5), (3,0.9), (3,0.8);
    wrong: SELECT SUM(b.amount * l.rate) FROM bills b JOIN levies l ON l.zone = b.zone WHERE b.id < 3
    want: defect
  - name: a-price-for-each-wash-whichever-table-comes-first
    setup: &car_wash |
      CREATE TABLE programmes (programme_id INTEGER, title TEXT, price INTEGER, budget INTEGER);
      INSERT INTO programmes VALUES (1,'quick',6,500), (2,'wax',11,900), (3,'full',19,700);
      CREATE TABLE washes (plate TEXT, washed_on DATE, programme_id INTEGER);
      INSERT INTO washes VALUES ('AB','2024-03-01',1), ('AB','2024-03-08',1), ('AB','2024-03-09',2),
        ('CD','2024-03-02',1), ('CD','2024-03-05',3), ('CD','2024-03-20',3);
    wrong: SELECT SUM(price) FROM programmes JOIN washes USING (programme_id)
    want: noted
    may_note: true
    innocent:
      - SELECT plate, COUNT(p.programme_id) FROM programmes p JOIN washes USING (programme_id) GROUP BY plate
      - SELECT title, COUNT(p.programme_id) FROM programmes p JOIN washes USING (programme_id) GROUP BY title
      - SELECT plate, COUNT(title) FROM washes w JOIN programmes p ON p.programme_id = w.programme_id GROUP BY plate
      - |
        SELECT plate, SUM(stamps) FROM washes w JOIN (
          SELECT programme_id, CASE WHEN programme_id = 3 THEN price * 2 ELSE price END AS stamps FROM programmes
        ) p ON p.programme_id = w.programme_id GROUP BY plate
      - |
        SELECT plate, SUM(CASE WHEN title = 'wax' THEN 2 * price ELSE price END)
        FROM programmes p JOIN washes w ON w.programme_id = p.programme_id GROUP BY plate
  - name: a-budget-may-not-be-due-for-each-wash
    setup: *car_wash
    wrong: SELECT SUM(budget) FROM programmes p JOIN washes w ON w.programme_id = p.programme_id
    right: SELECT SUM(budget) FROM programmes
    want: unresolved
  - name: sqlite-takes-a-repeated-alias-and-row-ids
    engine: sqlite
    setup: |
      CREATE TABLE kilns (kiln_id INTEGER PRIMARY KEY, site TEXT, heat INTEGER);
      INSERT INTO kilns VALUES (1,'east',900), (2,'west',1100), (3,'west',700);
      CREATE TABLE pots (fired_in INTEGER REFERENCES kilns, glaze TEXT, grams INTEGER);
      INSERT INTO pots VALUES (1,'blue',300), (1,'blue',300), (2,'red',450);
    wrong: SELECT SUM(t.heat) FROM kilns t JOIN pots t ON t.fired_in = t.kiln_id
    right: SELECT SUM(heat) FROM kilns k WHERE k.rowid IN (SELECT fired_in FROM pots)
    want: defect
    innocent:
      - SELECT t.site, t.glaze FROM kilns t JOIN pots t ON t.fired_in = t.kiln_id
      - SELECT COUNT(p.rowid), SUM(p.grams) FROM pots p JOIN kilns k ON k.rowid = p.fired_in
      - SELECT a.grams - b.grams FROM pots a JOIN pots b ON b.rowid = a.rowid + 1
