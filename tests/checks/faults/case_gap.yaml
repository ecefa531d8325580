cases:
  - name: falls-to-else
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT CASE WHEN fine >= 0 AND fine <= 9 THEN 'small' WHEN fine >= 10 AND fine <= 19 THEN 'large' ELSE 'other' END AS size, COUNT(*) FROM loans GROUP BY size
    right: SELECT CASE WHEN fine < 10 THEN 'small' WHEN fine < 20 THEN 'large' ELSE 'other' END AS size, COUNT(*) FROM loans GROUP BY size
    want: defect
    innocent:
      - SELECT CASE WHEN fine <= 0 THEN 0 WHEN fine >= 1 THEN 1 ELSE fine END FROM loans
      - SELECT CASE WHEN fine <= 9 THEN 'low' WHEN fine >= 10 THEN 'high' ELSE 'middling' END FROM loans
      - SELECT CASE WHEN fine = 9 THEN 'nine' WHEN fine = 10 THEN 'ten' END FROM loans
      - SELECT CASE WHEN days <= 13 THEN 'short' WHEN days >= 14 THEN 'long' END FROM loans
  - name: one-point
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch, CASE WHEN COUNT(*) < 2 THEN 'quiet' WHEN COUNT(*) > 2 THEN 'busy' END FROM loans GROUP BY branch
    right: SELECT branch, CASE WHEN COUNT(*) < 2 THEN 'quiet' ELSE 'busy' END FROM loans GROUP BY branch
    want: noted
