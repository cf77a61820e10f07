-- A row of a ring can hold a batch; see store/ring/entries.sql. This reaches every ring's tables.
alter type pgaq_private.ring_entry
  add attribute earlier int cascade,  -- how many positions before `pos` it holds too
  add attribute ids bigint[] cascade,
  add attribute payloads jsonb[] cascade,
  add attribute original_ids bigint[] cascade;

do $$
declare
  part regclass;
begin
  for part in select oid from pg_class where reloftype = 'pgaq_private.ring_entry'::regtype loop
    execute format('alter table %s alter payloads set storage external', part);
  end loop;
end $$;
