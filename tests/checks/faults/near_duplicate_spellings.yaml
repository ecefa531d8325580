about: GROUP BY or DISTINCT keeps apart values that differ only by case or white space.
cases:
  - name: sales-by-city
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, city TEXT, grade TEXT, total INTEGER);
      INSERT INTO orders VALUES (1,'leeds','A',10), (2,'Leeds','A+',20), (3,'york','A-',30), (4,'leeds ','A',5),
        (5,'york','B',8);
    wrong: SELECT city, SUM(total) AS sales FROM orders GROUP BY city
    right: SELECT LOWER(TRIM(city)) AS city, SUM(total) AS sales FROM orders GROUP BY 1
    want: noted
    not_on: [mariadb]
    why: One city has three rows; listing the spellings may be the point.
    innocent:
      - SELECT grade, SUM(total) AS sales FROM orders GROUP BY grade
      - SELECT LOWER(TRIM(city)) AS city, COUNT(DISTINCT city) AS spellings FROM orders GROUP BY 1
  - name: distinct-coupons
    setup: |
      CREATE TABLE redemptions (redemption_id INTEGER, coupon TEXT, token TEXT);
      INSERT INTO redemptions VALUES (1,'SPRING','aQ1'), (2,'spring','Aq1'), (3,'WELCOME','zz7'), (4,'SPRING','k2P');
    wrong: SELECT COUNT(DISTINCT coupon) AS coupons FROM redemptions
    right: SELECT COUNT(DISTINCT UPPER(coupon)) AS coupons FROM redemptions
    want: noted
    not_on: [mariadb]
    why: Two of the three values differ only by case, which can matter in a code.
    innocent:
      - SELECT COUNT(DISTINCT token) AS tokens FROM redemptions
  - name: the-top-group-is-split
    setup: |
      CREATE TABLE votes (id INTEGER, fruit VARCHAR, round INTEGER);
      INSERT INTO votes VALUES (1, 'Pear', 1), (2, 'Pear', 1), (3, 'pear', 1), (4, 'pear', 1), (5, 'Fig', 1), (6, 'Fig', 1),
        (7, 'Fig', 1), (8, 'Fig', 2), (9, 'Fig', 2), (10, 'Fig', 2);
    wrong: SELECT v.fruit, COUNT(*) AS n FROM votes v WHERE v.round = 1 GROUP BY 1 ORDER BY n DESC, v.fruit LIMIT 1
    right: SELECT LOWER(fruit) AS fruit, COUNT(*) AS n FROM votes WHERE round = 1 GROUP BY 1 ORDER BY n DESC LIMIT 1
    want: noted
    not_on: [mariadb]
    innocent:
      - SELECT fruit, COUNT(*) AS n FROM votes GROUP BY fruit ORDER BY n DESC LIMIT 1
      - SELECT DISTINCT fruit FROM votes WHERE round = 2
