cases:
  - name: quantities-and-prices
    setup: |
      CREATE TABLE baskets (id INTEGER PRIMARY KEY, quantities INTEGER[], prices INTEGER[], sizes TEXT[],
        colours TEXT[]);
      INSERT INTO baskets VALUES (1,[2,1],[10,50],['S','M'],['red']), (2,[4],[5],['L'],['red','blue']),
        (3,[1,3,2],[7,8,9],['S','L'],['blue','teal']);
    wrong: |
      SELECT SUM(q.n * p.price) AS revenue FROM baskets b, UNNEST(b.quantities) AS q(n), UNNEST(b.prices) AS p(price)
    right: |
      SELECT SUM(n * price) AS revenue FROM (SELECT UNNEST(quantities) AS n, UNNEST(prices) AS price FROM baskets) l
    want: defect
    why: The lists are equally long in every row, and every quantity is multiplied by every price.
    fixable: true
    innocent:
      - SELECT b.id, s.size, c.colour FROM baskets b, UNNEST(b.sizes) AS s(size), UNNEST(b.colours) AS c(colour)
  - name: sizes-beside-colours
    setup: |
      CREATE TABLE styles (style_id INTEGER, sizes TEXT[], colours TEXT[], size_stock INTEGER[]);
      INSERT INTO styles VALUES (1,['S','M','L'],['red','blue'],[4,0,2]), (2,['M'],['teal','grey'],[9]);
    wrong: SELECT style_id, UNNEST(sizes) AS size, UNNEST(colours) AS colour FROM styles
    right: SELECT style_id, s.size, c.colour FROM styles, UNNEST(sizes) AS s(size), UNNEST(colours) AS c(colour)
    want: noted
    why: The lists differ in length, so pairs go by position and are padded with NULL.
    innocent:
      - SELECT style_id, UNNEST(sizes) AS size, UNNEST(size_stock) AS units FROM styles
  - name: summed-beside-an-unread-list
    setup: CREATE TABLE trips (id INTEGER, legs INTEGER[], tags TEXT[]); INSERT INTO trips VALUES (1,[5,6],['a','b','c']), (2,[1],['a']);
    wrong: WITH t AS (SELECT km, tag FROM trips CROSS JOIN UNNEST(legs) AS l(km) CROSS JOIN UNNEST(tags) AS g(tag)) SELECT SUM(km), COUNT(DISTINCT tag) FROM t
    right: SELECT SUM(km) FROM trips, UNNEST(legs) AS l(km)
    want: defect
