cases:
  - name: reversed-range
    setup: |
      CREATE TABLE readings (id INTEGER, celsius INTEGER);
      INSERT INTO readings VALUES (1, -18), (2, -12), (3, -4), (4, 3), (5, -25);
    wrong: SELECT id FROM readings WHERE celsius BETWEEN -10 AND -20
    right: SELECT id FROM readings WHERE celsius BETWEEN -20 AND -10
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM readings WHERE celsius BETWEEN 40 AND 50
      - SELECT id FROM readings WHERE celsius BETWEEN -12 AND -12
  - name: apart-in-a-cte
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: WITH l AS (SELECT * FROM loans) SELECT SUM(days) FROM l WHERE kind = 'book' AND days > 7 AND kind IN ('film', 'map')
    right: SELECT SUM(days) FROM loans WHERE kind IN ('book', 'film', 'map') AND days > 7
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM loans WHERE days >= 21 AND days <= 21
      - SELECT id FROM loans WHERE kind = 'book' AND 1 = 0
  - name: has-both
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch FROM loans WHERE kind = 'book' AND kind = 'film'
    right: SELECT branch FROM loans WHERE kind = 'book' INTERSECT SELECT branch FROM loans WHERE kind = 'film'
    want: defect
  - name: outside-a-range
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch FROM loans GROUP BY branch HAVING SUM(days) < 10 AND SUM(days) > 50
    right: SELECT branch FROM loans GROUP BY branch HAVING SUM(days) < 10 OR SUM(days) > 50
    want: defect
    fixable: true
