create or replace function pgaq.check_rings(name text default null) returns table (ring text, relation text, problem text)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  r pgaq_private.rings;
begin
  for r in select g.* from pgaq_private.rings_named(check_rings.name, null, 'any') q join pgaq_private.rings g using (id) order by g.name loop
    return query
      select r.name::text, p.relation, found.problem
      from pgaq_private.ring_parts(r) p, pgaq_private.ring_table_problems(p.relation, p.part, p.tablespace) found (problem)
      union all
      select r.name, counter::text, case when s.seqrelid is null then 'is a sequence that is missing' else 'no longer counts one at a time' end
      from unnest(array[r.head, r.allowance, r.switched, r.warned]
          || array(select unnest(array[e.tries, e.doomed]) from pgaq_private.ring_readers e where e.ring_id = r.id)) counter
        left join pg_sequence s on s.seqrelid = counter
      where (s.seqincrement = 1 and s.seqcache = 1 and not s.seqcycle) is not true
      union all
      select r.name, s, 'is a sequence that is missing'
      from generate_series(0, 5) segment, pgaq_private.ring_table(r.id, 'emptier', segment) s where to_regclass(s) is null
      union all
      select r.name, f, 'is a function that is missing; installing pgaq again restores it'
      from pgaq_private.ring_entry_points() g, format('pgaq_store.r%s_%s', r.id, g.name) f where to_regproc(f) is null;
  end loop;
end $$;
comment on function pgaq.check_rings is 'How the tables of one ring, or of all, differ from what pgaq made; no row means sound';
