create or replace function pgaq.ring_tables(name text)
returns table (relation text, holds text, tablespace text, bytes bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(pgaq_private.open_ring(name, 'any'));
begin
  return query
    select p.relation, p.part, coalesce(t.spcname::text, pgaq_private.database_tablespace()),
      -- Measuring a table would wait for whoever is truncating it.
      case
        when p.segment is null or pgaq_private.try_share_segment('segment_read', r.id, p.segment)
        then pg_total_relation_size(c.oid)
      end
    from pgaq_private.ring_parts(r) p
      join pg_class c on c.oid = to_regclass(p.relation)
      left join pg_tablespace t on t.oid = c.reltablespace
    order by 1;
end $$;

comment on function pgaq.ring_tables is $doc$
Lists the tables of a ring, with their tablespaces and sizes.

`holds` is `main`, `alternate`, `journal` or `spill`. `bytes` includes the indexes, and is null
while the table is being truncated. Needs any right on the ring.
$doc$;
