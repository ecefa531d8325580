cases:
  - name: a-ranking
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch TEXT, kind TEXT, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT id FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY fine) AS n FROM loans) WHERE n = 1
    right: SELECT id FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY fine NULLS LAST) AS n FROM loans) WHERE n = 1
    want: noted
    innocent:
      - SELECT id FROM loans ORDER BY fine NULLS FIRST LIMIT 1
      - SELECT id FROM loans ORDER BY fine
  - name: the-least-total
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch TEXT, kind TEXT, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT id FROM loans WHERE fine < (SELECT SUM(fine) AS due FROM loans GROUP BY branch ORDER BY due ASC LIMIT 1)
    right: SELECT id FROM loans WHERE fine < 12
    want: defect
    fixable: true
