cases:
  - name: the-latest-three
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch TEXT, kind TEXT, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT AVG(days) FROM loans ORDER BY id DESC LIMIT 3
    right: SELECT AVG(days) FROM (SELECT days FROM loans ORDER BY id DESC LIMIT 3)
    want: defect
    innocent:
      - SELECT COUNT(*) FROM loans LIMIT 2
      - SELECT MAX(days) FROM loans ORDER BY days DESC LIMIT 1
      - SELECT COUNT(*) FROM loans ORDER BY id
      - SELECT COUNT(*) FROM loans ORDER BY id LIMIT 100
