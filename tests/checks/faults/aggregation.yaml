about: An aggregate that is the wrong one for its rows.
cases:
  - name: distinct-hides-a-fan-out
    setup: &club |
      CREATE TABLE members (id INTEGER PRIMARY KEY, fee INTEGER);
      INSERT INTO members VALUES (1,20), (2,20), (3,35), (4,10);
      CREATE TABLE visits (id INTEGER PRIMARY KEY, member_id INTEGER, spent INTEGER);
      INSERT INTO visits VALUES (1,1,3), (2,1,0), (3,2,5), (4,3,8), (5,3,2);
    wrong: SELECT SUM(DISTINCT m.fee) AS fees, SUM(v.spent) AS spent FROM members m JOIN visits v ON v.member_id = m.id
    right: SELECT 75, 18
    want: defect
    fixable: true

  - name: count-over-an-outer-join
    setup: *club
    wrong: |
      SELECT m.id, COUNT(*) AS visits FROM members m LEFT JOIN visits v ON v.member_id = m.id
      GROUP BY m.id ORDER BY COUNT(*), m.id
    right: SELECT m.id, COUNT(v.id) FROM members m LEFT JOIN visits v ON v.member_id = m.id GROUP BY 1 ORDER BY 2, 1
    want: defect
    fixable: true
    ordered: true

  - name: counted-zeros
    setup: *club
    wrong: SELECT COUNT(CASE WHEN spent > 2 THEN 1 ELSE 0 END) AS big, COUNT(CASE WHEN spent > 0 THEN 0 ELSE 1 END) FROM visits
    right: SELECT 3, 1
    want: defect
    fixable: true
