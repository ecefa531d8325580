cases:
  - name: declared-parent
    setup: &topics |
      CREATE TABLE topics (id INTEGER, title TEXT, above INTEGER, shelf INTEGER);
      INSERT INTO topics VALUES (1,'all',NULL,1), (2,'art',1,1), (3,'law',1,2), (4,'tax',3,2);
    model: |
      tables:
        topics: {key: id, columns: [id, title, above, shelf]}
      relationships:
        - {from: topics.above, to: topics.id}
    wrong: SELECT t.title, p.title AS parent FROM topics t LEFT JOIN topics p ON p.above = t.above
    right: SELECT t.title, p.title AS parent FROM topics t LEFT JOIN topics p ON p.id = t.above
    want: defect
    fixable: true
    innocent:
      - SELECT t.title, p.title AS peer FROM topics t JOIN topics p ON p.above = t.above AND p.id <> t.id
      - SELECT t.title, p.title AS peer FROM topics t JOIN topics p ON p.above = t.above AND p.title < t.title
  - name: seen-in-the-data
    setup: *topics
    wrong: |
      WITH t AS (SELECT * FROM topics)
      SELECT a.title, b.title AS parent FROM t a, t b WHERE a.above = b.above
    right: SELECT a.title, b.title AS parent FROM topics a, topics b WHERE a.above = b.id
    want: noted
    innocent:
      - SELECT a.title, MAX(b.id) AS last_on_its_shelf FROM topics a JOIN topics b ON b.shelf = a.shelf GROUP BY a.title
