create or replace function pgaq.check_rings(name text default null)
returns table (ring text, relation text, problem text)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q pgaq_private.queues;
  r pgaq_private.rings;
begin
  for q in select * from pgaq_private.rings_named(name, null, 'any') loop
    begin
      r := pgaq_private.ring_of(q);
      return query select q.name::text, * from pgaq_private.ring_store_problems(r);
      -- This reads the tables, and so needs them to be sound.
      if not found then
        return query
          select q.name::text, r.head::text, lag || ', as after a copy without sequences'
          from pgaq_private.ring_head_lag(r) lag where lag is not null;
      end if;
      raise sqlstate 'AQ299';
    exception when sqlstate 'AQ299' then
      null;  -- frees this ring's locks before the next
    end;
  end loop;
end $$;

comment on function pgaq.check_rings is $doc$
Lists how the tables, sequences and functions of a ring differ from what pgaq made.

Without `name` it checks every ring on which the caller has a right. It gives a row for each
problem, so no row means that all is sound. Needs any right on the ring.
$doc$;
