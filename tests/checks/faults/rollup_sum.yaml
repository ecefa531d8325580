cases:
  - name: share-over-a-rollup
    setup: |
      CREATE TABLE sales (id INTEGER PRIMARY KEY, region TEXT, amount INTEGER);
      INSERT INTO sales VALUES (1,'north',30), (2,'south',50), (3,'south',20);
    wrong: |
      WITH report AS (SELECT region, SUM(amount) AS amount FROM sales GROUP BY ROLLUP (region))
      SELECT SUM(amount) AS revenue FROM report
    right: |
      WITH report AS (SELECT region, SUM(amount) AS amount FROM sales GROUP BY region)
      SELECT SUM(amount) AS revenue FROM report
    not_on: [mariadb]
    want: defect
    why: The grand total is added to its own parts.
    fixable: true
    innocent:
      - |
        WITH report AS (SELECT region, SUM(amount) AS amount FROM sales GROUP BY ROLLUP (region))
        SELECT SUM(amount) AS revenue FROM report WHERE region IS NOT NULL
      - |
        WITH report AS (SELECT region, SUM(amount) AS amount FROM sales GROUP BY ROLLUP (region))
        SELECT MAX(amount) AS revenue FROM report
  - name: a-window-over-the-rollup
    setup: CREATE TABLE crops (farm TEXT, tons INTEGER); INSERT INTO crops VALUES ('a',3), (NULL,4);
    wrong: SELECT farm, 100.0 * SUM(tons) / SUM(SUM(tons)) OVER () FROM crops GROUP BY CUBE (farm)
    right: SELECT farm, 100.0 * SUM(tons) / SUM(SUM(tons)) OVER (PARTITION BY GROUPING(farm)) FROM crops GROUP BY CUBE (farm)
    want: defect
    innocent:
      - SELECT SUM(t) FROM (SELECT SUM(tons) AS t, GROUPING(farm) AS g FROM crops GROUP BY ROLLUP (farm)) r WHERE g = 0
  - name: a-total-stacked-under-its-parts
    setup: CREATE TABLE crops (farm TEXT, tons INTEGER); INSERT INTO crops VALUES ('a',3), ('b',4);
    wrong: |
      WITH r AS (SELECT farm, SUM(tons) AS t FROM crops GROUP BY farm UNION ALL SELECT 'Both', SUM(tons) FROM crops)
      SELECT farm, 1.0 * t / SUM(t) OVER () FROM r
    right: |
      WITH r AS (SELECT farm, SUM(tons) AS t FROM crops GROUP BY farm UNION ALL SELECT 'Both', SUM(tons) FROM crops)
      SELECT farm, 1.0 * t / SUM(t) OVER () FROM r WHERE farm <> 'Both'
    want: defect
