cases:
  - name: grouped-by-one-side
    setup: |
      CREATE TABLE targets (region VARCHAR, target INTEGER);
      INSERT INTO targets VALUES ('north', 50), ('south', 30);
      CREATE TABLE results (region VARCHAR, sold INTEGER);
      INSERT INTO results VALUES ('north', 45), ('east', 12), ('west', 9);
    wrong: SELECT t.region, SUM(r.sold) AS sold FROM targets t FULL JOIN results r ON r.region = t.region GROUP BY t.region
    right: SELECT COALESCE(t.region, r.region) AS region, SUM(r.sold) AS sold FROM targets t FULL JOIN results r ON r.region = t.region GROUP BY 1
    want: noted
    innocent:
      - SELECT t.region FROM targets t FULL JOIN results r ON r.region = t.region WHERE r.region IS NULL
    not_on:
      - mariadb
  - name: budget-and-actual
    setup: |
      CREATE TABLE budget (dept VARCHAR, project VARCHAR, planned INTEGER);
      INSERT INTO budget VALUES ('ops', 'fleet', 90), ('ops', NULL, 20);
      CREATE TABLE actual (dept VARCHAR, project VARCHAR, spent INTEGER);
      INSERT INTO actual VALUES ('ops', 'fleet', 70), ('ops', NULL, 35);
    wrong: |
      SELECT COALESCE(b.dept, a.dept) AS dept, COALESCE(b.project, a.project) AS project, b.planned, a.spent
      FROM budget b FULL JOIN actual a ON a.dept = b.dept AND a.project = b.project
    right: |
      SELECT COALESCE(b.dept, a.dept) AS dept, COALESCE(b.project, a.project) AS project, b.planned, a.spent
      FROM budget b FULL JOIN actual a ON a.dept = b.dept AND a.project IS NOT DISTINCT FROM b.project
    want: noted
    innocent:
      - |
        SELECT COALESCE(b.dept, a.dept) AS dept, COALESCE(b.project, a.project) AS project, b.planned, a.spent
        FROM budget b FULL JOIN actual a ON a.dept = b.dept AND COALESCE(a.project, '') = COALESCE(b.project, '')
    not_on:
      - mariadb
  - name: two-summaries
    setup: |
      CREATE TABLE plan (shop VARCHAR, goal INTEGER);
      INSERT INTO plan VALUES ('a', 5), ('b', 6), (NULL, 1);
      CREATE TABLE done (shop VARCHAR, sold INTEGER);
      INSERT INTO done VALUES ('a', 4), ('c', 2), ('c', 1), ('d', 7), (NULL, 3);
    wrong: WITH d AS (SELECT shop, SUM(sold) AS sold FROM done WHERE shop IS NOT NULL GROUP BY shop) SELECT p.shop, COALESCE(d.sold, 0) - COALESCE(p.goal, 0) AS gap FROM plan p FULL OUTER JOIN d ON p.shop = d.shop ORDER BY p.shop
    right: WITH d AS (SELECT shop, SUM(sold) AS sold FROM done WHERE shop IS NOT NULL GROUP BY shop) SELECT COALESCE(p.shop, d.shop), COALESCE(d.sold, 0) - COALESCE(p.goal, 0) AS gap FROM plan p FULL OUTER JOIN d ON p.shop = d.shop
    want: defect
    fixable: true
    not_on:
      - mariadb
  - name: null-keys-with-using
    setup: |
      CREATE TABLE plan (shop VARCHAR, goal INTEGER);
      INSERT INTO plan VALUES ('a', 5), ('b', 6), (NULL, 1);
      CREATE TABLE done (shop VARCHAR, sold INTEGER);
      INSERT INTO done VALUES ('a', 4), ('c', 2), ('c', 1), ('d', 7), (NULL, 3);
    wrong: SELECT shop, goal, sold FROM plan FULL JOIN done USING (shop)
    right: SELECT COALESCE(p.shop, d.shop), goal, sold FROM plan p FULL JOIN done d ON COALESCE(p.shop, '') = COALESCE(d.shop, '')
    want: noted
    not_on:
      - mariadb
