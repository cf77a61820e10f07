create or replace function pgaq.browse(
  queue text,
  batch_size int default 1,
  consumer text default null,
  correlation text default null,
  id bigint default null,
  condition text default null,
  after bigint default null,
  after_priority int default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  page pgaq.message[];
  shown pgaq.message[];
begin
  loop
    page := pgaq_gate.look(queue, case when condition is null or batch_size < 1 then batch_size else greatest(batch_size, 50) end,
      consumer, id, correlation, after, after_priority);
    shown := shown || case when condition is null then page else pgaq_gate.matching(queue, page, condition) end;
    exit when condition is null or page = '{}' or cardinality(shown) >= batch_size;
    after := (page[cardinality(page)]).id;
    after_priority := (page[cardinality(page)]).priority;
  end loop;
  return query select * from unnest(shown) limit batch_size;
end $$;
comment on function pgaq.browse is 'Shows ready messages in dequeue order, and takes none';
