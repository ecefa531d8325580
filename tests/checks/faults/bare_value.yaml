cases:
  - name: second-priority
    setup: |
      CREATE TABLE tickets (id INTEGER, priority INTEGER, escalated BOOLEAN);
      INSERT INTO tickets VALUES (1, 1, false), (2, 2, false), (3, 3, true), (4, 4, false);
    wrong: SELECT id FROM tickets WHERE priority = 1 OR 2
    right: SELECT id FROM tickets WHERE priority = 1 OR priority = 2
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM tickets WHERE priority = 1 OR escalated
  - name: several
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch TEXT, kind TEXT, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT COUNT(*) FROM loans WHERE days > 1 AND (kind = 'map' OR 'film' OR 'book')
    right: SELECT COUNT(*) FROM loans WHERE days > 1 AND kind IN ('map', 'film', 'book')
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM loans WHERE kind = 'map' AND 1
      - SELECT id FROM loans WHERE days = 7 OR 0
  - name: in-brackets
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch TEXT, kind TEXT, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT id FROM loans WHERE days = (7 OR 40)
    right: SELECT id FROM loans WHERE days IN (7, 40)
    want: defect
    fixable: true
