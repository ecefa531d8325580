cases:
  - name: spaces-under-a-cte
    setup: &depots |
      CREATE TABLE depots (depot_code TEXT, town TEXT);
      INSERT INTO depots VALUES ('ay','Ayr'), ('el','Ely'), ('ry','Rye');
      CREATE TABLE loads (load_id INTEGER, depot_code TEXT, tons INTEGER);
      INSERT INTO loads VALUES (1,'ay',4), (2,' el',6), (3,'el',1), (4,'zz',9);
      CREATE TABLE tokens (token TEXT, plan TEXT);
      INSERT INTO tokens VALUES ('aB','pro'), ('Ab','free');
      CREATE TABLE hits (token TEXT);
      INSERT INTO hits VALUES ('aB'), ('AB'), ('aB');
    wrong: |
      WITH l AS (SELECT depot_code AS code, tons FROM loads)
      SELECT d.town, SUM(l.tons) AS tons FROM l JOIN depots d ON l.code = d.depot_code GROUP BY d.town
    right: SELECT d.town, SUM(l.tons) AS tons FROM loads l JOIN depots d ON TRIM(l.depot_code) = d.depot_code GROUP BY d.town
    want: defect
    fixable: true
    innocent:
      - SELECT t.plan, COUNT(*) AS n FROM hits h JOIN tokens t ON t.token = h.token GROUP BY t.plan
      - SELECT l.load_id FROM loads l LEFT JOIN depots d ON d.depot_code = l.depot_code WHERE d.town IS NULL
      - SELECT d.town, l.tons FROM loads l JOIN depots d ON d.depot_code = l.depot_code WHERE l.load_id = 1
  - name: spaces-in-using
    setup: *depots
    wrong: SELECT town, SUM(tons) AS tons FROM loads JOIN depots USING (depot_code) GROUP BY town
    want: defect
  - name: zeros-on-sqlite
    engine: sqlite
    setup: |
      CREATE TABLE zips (zip TEXT, state TEXT);
      INSERT INTO zips VALUES ('01001','MA'), ('10001','NY'), ('60601','IL');
      CREATE TABLE shops (shop_id INTEGER, zip TEXT);
      INSERT INTO shops VALUES (1,'1001'), (2,'10001'), (3,'10001'), (4,'60601');
    wrong: SELECT z.state, COUNT(*) AS n FROM shops s, zips z WHERE s.zip = z.zip GROUP BY z.state
    right: SELECT z.state, COUNT(*) AS n FROM shops s, zips z WHERE s.zip + 0 = z.zip + 0 GROUP BY z.state
    want: defect
    fixable: true
