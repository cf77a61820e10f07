-- How many of the first `wanted` rows a call may return: up to the one that takes them past the
-- limit on bytes. It locks nothing, so other workers can change which rows are first. The limit is
-- an eighth of what PostgreSQL can put in one value, which leaves room for that.
create or replace function pgaq_store.rows_within_limit(
  q pgaq_private.queues, the_lane int, ranges nummultirange, wanted int, pattern text,
  clock timestamptz, held_too boolean default false
) returns int language plpgsql stable as $$
declare
  most constant int := pgaq_gate.limit_of('batch_bytes');
  size int;
  total bigint := 0;
  rows int := 0;
begin
  for size in
    select d.size from unnest(ranges) r, lateral (
      select case
        when s.shared then (
          select pgaq_private.size_of(b.payload, b.bytes, b.headers)
          from pgaq_store.bodies b where b.id = s.id)
        else pgaq_private.size_of(s.payload, s.bytes, s.headers) end as size
      from pgaq_store.deliveries s
      where s.lane = the_lane and s.pos >= lower(r) and s.pos < upper(r)
        and pgaq_private.is_available(s.due, s.expires_at, clock)
        and (pattern is null or s.correlation like pattern)
        and (held_too or not pgaq_private.is_held(s.xmax))
      order by s.pos limit wanted) d
    limit wanted
  loop
    total := total + size;
    rows := rows + 1;
    if total >= most then
      return rows;
    end if;
  end loop;
  return wanted;
end $$;

-- Whether so many messages of this table could pass the limit at all, which spares most takes a
-- look at their sizes. Only a queue that `has_bodies` keeps payloads in the table of bodies.
create or replace function pgaq_store.may_pass_limit(wanted int, has_bodies boolean)
returns boolean language plpgsql stable as $$
declare
  -- A value within a row is under 2 kB, and unpacks to no more than 256 times that.
  largest_inline constant int := 2048 * 256;
  outside oid;
begin
  if wanted > pgaq_gate.limit_of('batch_bytes') / largest_inline then
    return true;
  end if;
  -- Larger values are kept in a TOAST table, which is empty if there never was one.
  if has_bodies then
    select reltoastrelid into outside from pg_class where oid = 'pgaq_store.bodies'::regclass;
    if pg_relation_size(outside) > 0 then
      return true;
    end if;
  end if;
  select reltoastrelid into outside from pg_class where oid = 'pgaq_store.deliveries'::regclass;
  return pg_relation_size(outside) > 0;
end $$;
