create or replace function pgaq.ring_tables(name text) returns table (relation text, holds text, tablespace text, bytes bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(pgaq_private.open_queue(name, 'any'));
begin
  return query
    select p.relation, p.part, coalesce(t.spcname::text, pgaq_private.database_tablespace()),
      case when p.segment is null or pg_try_advisory_xact_lock_shared(pgaq_private.lock_class('segment_read'), r.id * 6 + p.segment)
        then pg_total_relation_size(c.oid) end
    from pgaq_private.ring_parts(r) p join pg_class c on c.oid = to_regclass(p.relation) left join pg_tablespace t on t.oid = c.reltablespace
    order by 1;
end $$;
comment on function pgaq.ring_tables is 'The tables of a ring, where they are, and their size with indexes; null while one is being emptied';
