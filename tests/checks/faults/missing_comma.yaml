cases:
  - name: on-the-next-line
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: |-
      WITH l AS (SELECT id, branch
       kind, days FROM loans) SELECT SUM(days) FROM l WHERE kind IN ('book', 'map')
    right: SELECT SUM(days) FROM loans WHERE kind IN ('book', 'map')
    want: defect
    fixable: true
    innocent:
      - SELECT branch AS kind FROM loans
      - SELECT branch place FROM loans
