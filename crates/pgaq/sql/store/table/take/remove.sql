-- The whole of a plain dequeue's second half, in one statement.
create or replace function pgaq_store.remove(tids tid[], unfolded jsonb, grouped boolean) returns pgaq.message[]
language plpgsql as $$
declare
  taken pgaq.message[];
begin
  if cardinality(tids) = 1 and unfolded is null then
    delete from pgaq_store.deliveries d where ctid = tids[1]
    returning array[pgaq_store.message(d, d.payload, d.bytes, d.headers, d.failures + 1, grouped, null)] into taken;
    return taken;
  end if;
  with gone as (
    delete from pgaq_store.deliveries d where ctid = any(tids)
    returning d.pos, pgaq_store.message(d, d.payload, d.bytes, d.headers,
      pgaq_private.attempt(d.failures, d.delivery, unfolded), grouped, null) as message)
  select array(select message from gone order by pos) into taken;
  return taken;
end $$;
