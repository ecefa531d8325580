cases:
  - name: between
    setup: |
      CREATE TABLE rates (room VARCHAR, rate INTEGER, since DATE, upto DATE);
      INSERT INTO rates VALUES ('gym', 5, '2025-01-01', '2025-12-31'), ('gym', 6, '2026-01-01', NULL), ('pool', 4, '2025-01-01', NULL);
      CREATE TABLE uses (room VARCHAR, used_on DATE);
      INSERT INTO uses VALUES ('gym', '2025-06-01'), ('gym', '2026-02-01'), ('pool', '2026-02-02');
    wrong: SELECT SUM(r.rate) FROM uses u JOIN rates r ON r.room = u.room AND u.used_on BETWEEN r.since AND r.upto
    right: SELECT SUM(r.rate) FROM uses u JOIN rates r ON r.room = u.room AND u.used_on BETWEEN r.since AND COALESCE(r.upto, DATE '9999-12-31')
    want: defect
    fixable: true
    innocent:
      - SELECT rate FROM rates WHERE since >= DATE '2025-01-01' AND upto <= DATE '2025-12-31'
  - name: in-force-during-a-month
    setup: |
      CREATE TABLE rates (room VARCHAR, rate INTEGER, since DATE, upto DATE);
      INSERT INTO rates VALUES ('gym', 5, '2025-01-01', '2025-12-31'), ('gym', 6, '2026-01-01', NULL), ('pool', 4, '2025-01-01', NULL);
      CREATE TABLE uses (room VARCHAR, used_on DATE);
      INSERT INTO uses VALUES ('gym', '2025-06-01'), ('gym', '2026-02-01'), ('pool', '2026-02-02');
    wrong: SELECT COUNT(*) FROM rates WHERE since <= DATE '2025-06-30' AND upto >= DATE '2025-06-01'
    right: SELECT COUNT(*) FROM rates WHERE since <= DATE '2025-06-30' AND (upto >= DATE '2025-06-01' OR upto IS NULL)
    want: noted
