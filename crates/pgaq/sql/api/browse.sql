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
  -- A condition may pass few messages, so it gets pages of a useful size.
  page_size constant int := case
    when condition is null or batch_size < 1 then batch_size
    else greatest(batch_size, pgaq_gate.condition_page_size()) end;
  page pgaq.message[];
  shown pgaq.message[];
begin
  loop
    page := pgaq_gate.look(queue, page_size, consumer, id, correlation, after, after_priority);
    shown := shown
      || case when condition is null then page else pgaq_gate.matching(queue, page, condition) end;
    exit when condition is null or page = '{}' or cardinality(shown) >= batch_size
      or pg_column_size(shown) >= pgaq_gate.limit_of('batch_bytes');
    after := (page[cardinality(page)]).id;
    after_priority := (page[cardinality(page)]).priority;
  end loop;
  return query select sent.* from unnest(shown) m, pgaq_gate.legible(m) sent limit batch_size;
end $$;

comment on function pgaq.browse is $doc$
Shows ready messages in dequeue order, and takes none.

For the next page, pass the last message's id as `after` and its priority as `after_priority`. A
page of large messages can be shorter than `batch_size`, so go on until one is empty. Messages that
others hold are shown too. The other parameters are those of `dequeue`. It needs the `dequeue`
right.
$doc$;
