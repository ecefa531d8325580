cases:
  - name: machine-age
    not_on: [sqlite, postgres, mariadb, trino]
    setup: |
      CREATE TABLE machines (id INTEGER PRIMARY KEY, built_on DATE);
      INSERT INTO machines VALUES (1,'2020-11-20'), (2,'2021-02-01'), (3,'2025-12-31');
    wrong: SELECT id, date_diff('year', built_on, DATE '2026-03-01') AS age FROM machines
    right: SELECT id, date_sub('year', built_on, DATE '2026-03-01') AS age FROM machines
    want: noted
    why: A machine of two months is called a year old; age by calendar year may be meant.
    innocent:
      - SELECT id, date_diff('day', built_on, DATE '2026-03-01') AS days_old FROM machines
      - SELECT id, date_diff('year', built_on, DATE '2026-12-31') AS age FROM machines
  - name: months-subscribed
    not_on: [sqlite, postgres, mariadb, trino]
    setup: |
      CREATE TABLE subscriptions (subscription_id INTEGER, started_on DATE, ended_on DATE);
      INSERT INTO subscriptions VALUES (1,'2026-01-31','2026-02-01'), (2,'2026-01-10','2026-04-15'),
        (3,'2026-02-25','2026-05-03');
    wrong: |
      SELECT COUNT(*) AS stayed_3_months FROM subscriptions WHERE date_diff('month', started_on, ended_on) >= 3
    right: SELECT COUNT(*) AS stayed_3_months FROM subscriptions WHERE date_sub('month', started_on, ended_on) >= 3
    want: noted
    why: Subscription 3 lasted 67 days and passes.
    innocent:
      - |
        SELECT subscription_id, date_diff('month', date_trunc('month', started_on), date_trunc('month',
          ended_on)) AS cohort_month FROM subscriptions
  - name: years-subtracted
    engine: sqlite
    setup: CREATE TABLE pets (born TEXT); INSERT INTO pets VALUES ('2020-11-20'), ('2021-01-05');
    wrong: SELECT AVG(strftime('%Y', '2026-03-01') - strftime('%Y', born)) FROM pets
    right: SELECT AVG(strftime('%Y', '2026-03-01') - strftime('%Y', born) - ('03-01' < strftime('%m-%d', born))) FROM pets
    want: noted
