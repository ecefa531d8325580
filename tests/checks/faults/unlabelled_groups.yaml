cases:
  - name: a-count-of-groups
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT COUNT(*) FROM loans GROUP BY branch HAVING SUM(days) > 10
    right: SELECT COUNT(*) FROM (SELECT branch FROM loans GROUP BY branch HAVING SUM(days) > 10) b
    want: noted
    innocent:
      - SELECT MIN(id), COUNT(*) FROM loans GROUP BY branch
      - SELECT COUNT(*) FROM loans GROUP BY branch ORDER BY branch
