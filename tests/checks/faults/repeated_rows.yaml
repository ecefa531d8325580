cases:
  - name: a-join-that-only-filters
    setup: &vets |
      CREATE TABLE vets (vet_id INTEGER, town TEXT);
      INSERT INTO vets VALUES (1,'Ayr'), (2,'Ely'), (3,'Ely');
      CREATE TABLE visits (visit_id INTEGER, vet_id INTEGER, fee INTEGER);
      INSERT INTO visits VALUES (1,1,30), (2,1,45), (3,2,20), (4,3,25);
    wrong: SELECT v.town FROM vets v JOIN visits s ON s.vet_id = v.vet_id WHERE s.fee > 22
    right: SELECT town FROM vets WHERE vet_id IN (SELECT vet_id FROM visits WHERE fee > 22)
    want: noted
    innocent:
      - SELECT v.town, s.fee FROM vets v JOIN visits s ON s.vet_id = v.vet_id
      - SELECT v.town FROM vets v JOIN visits s ON s.vet_id = v.vet_id WHERE s.fee < 28
  - name: under-a-cte
    setup: *vets
    wrong: |
      WITH seen AS (SELECT v.vet_id, v.town, s.fee FROM vets v JOIN visits s USING (vet_id))
      SELECT vet_id, town FROM seen ORDER BY vet_id LIMIT 3
    want: noted
