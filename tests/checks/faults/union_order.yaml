cases:
  - name: star-over-two-depots
    setup: |
      CREATE TABLE stock_north (sku TEXT, on_hand INTEGER, reserved INTEGER);
      INSERT INTO stock_north VALUES ('A1',120,4), ('B2',90,7);
      CREATE TABLE stock_south (sku TEXT, reserved INTEGER, on_hand INTEGER);
      INSERT INTO stock_south VALUES ('A1',3,150), ('C3',9,80);
    wrong: |
      SELECT sku, SUM(on_hand) AS on_hand FROM (SELECT * FROM stock_north UNION ALL SELECT *
        FROM stock_south) s GROUP BY sku
    right: |
      SELECT sku, SUM(on_hand) AS on_hand FROM (SELECT sku, on_hand, reserved
        FROM stock_north UNION ALL SELECT sku, on_hand, reserved FROM stock_south) s GROUP BY sku
    want: defect
    why: The southern depot stores the two columns the other way round, so its reserved units are added as stock.
    fixable: true
    innocent:
      - |
        SELECT sku, SUM(on_hand) AS on_hand FROM (SELECT * FROM stock_north UNION ALL BY NAME SELECT *
          FROM stock_south) s GROUP BY sku
      - |
        SELECT COUNT(DISTINCT sku) AS skus FROM (SELECT * FROM stock_north UNION ALL SELECT * FROM stock_south) s
  - name: city-and-country
    setup: |
      CREATE TABLE shops (id INTEGER PRIMARY KEY, city TEXT, country TEXT);
      INSERT INTO shops VALUES (1,'Lyon','FR'), (2,'Porto','PT'), (3,'Lille','FR');
      CREATE TABLE depots (id INTEGER PRIMARY KEY, city TEXT, country TEXT);
      INSERT INTO depots VALUES (11,'Lyon','FR'), (12,'Braga','PT');
      CREATE TABLE lanes (id INTEGER PRIMARY KEY, from_city TEXT, to_city TEXT);
      INSERT INTO lanes VALUES (1,'Lyon','Porto'), (2,'Porto','Lille');
    wrong: SELECT city, country FROM shops UNION ALL SELECT country, city FROM depots
    right: SELECT city, country FROM shops UNION ALL SELECT city, country FROM depots
    want: defect
    why: Each crossed column shares values with its namesake and none with the column it lands in.
    fixable: true
    innocent:
      - SELECT from_city, to_city FROM lanes UNION ALL SELECT to_city, from_city FROM lanes
  - name: aliases-in-another-order
    setup: |
      CREATE TABLE takings (shop TEXT, cash INTEGER); INSERT INTO takings VALUES ('e',9), ('e',4);
      CREATE TABLE bills (shop TEXT, owed INTEGER); INSERT INTO bills VALUES ('e',2);
    wrong: |
      SELECT shop, SUM(cash) AS income, 0 AS costs FROM takings GROUP BY 1
      UNION ALL SELECT shop, SUM(owed) AS costs, 0 AS income FROM bills GROUP BY 1
    right: SELECT shop, SUM(cash) AS income, 0 AS costs FROM takings GROUP BY 1 UNION ALL SELECT shop, 0, SUM(owed) FROM bills GROUP BY 1
    want: defect
    fixable: true
