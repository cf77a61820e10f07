-- To pass the backlog of a tenant that is at its limit would cost every take as much as the first.
-- So a cursor leaves those rows out of its ranges, and keeps their positions in the hint `tenants`.
-- While the tenant has no place, a take pays for one look at its places and nothing for its rows.

-- A step of a cursor's renewal, for a lane in which a tenant may run `most` messages. It is stable
-- so that its two looks at the rows agree.
create or replace function pgaq_store.set_tenants_aside(
  the_lane int, c pgaq_private.cursor, reached numeric, most int, clock timestamptz
) returns pgaq_private.cursor language plpgsql stable as $$
declare
  -- To pass fewer rows than this costs a take no more than to look at their tenant's places.
  many constant int := 32;
  passed constant nummultirange := c.ranges * nummultirange(numrange(null, reached));
  horizon constant timestamptz := pgaq_private.due_horizon(c, clock);
  aside constant jsonb := coalesce(c.keys -> 'tenants', '{}');
  added jsonb;
begin
  c.keys := pgaq_private.with_hint(c.keys, 'at_limit', null);

  -- 1. Find the tenants. Marked rows stay in the ranges, where those who count failures look.
  select jsonb_object_agg(tenant, pgaq_private.with_span((aside ->> tenant)::nummultirange, span))
  into added from (
    select tenant, numrange(min(pos), max(pos) + 1) as span, count(*) as size
    from pgaq_store.live_rows(the_lane, passed, horizon, clock) where not is_marked
    group by tenant offset 0) t
  where case when size >= many or aside ? tenant
    then not pgaq_store.has_free_place(pgaq_private.scope_of(the_lane, tenant), most, clock) end;
  if added is null then
    return c;
  end if;

  -- 2. Keep the other rows.
  select c.ranges - passed + coalesce(range_agg(span), '{}') into c.ranges from (
    select numrange(min(pos), max(pos) + 1) as span
    from pgaq_store.live_rows(the_lane, passed, horizon, clock)
    where is_marked or not added ? tenant
    group by pos - id, pgaq_private.neighbourhood(id)) spans;
  c.keys := pgaq_private.with_hint(c.keys, 'tenants', aside || added);
  return c;
end $$;

-- The cursor of a take, with the next rows of each tenant that has a place back in its ranges. The
-- hint `at_limit` names the other tenants, for this take only.
create or replace function pgaq_store.recall_tenants(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor
) returns pgaq_private.cursor language plpgsql as $$
declare
  -- Some rows will go to other workers, and in a lane with gated rows many may be out of turn.
  rows constant int := r.wanted + case when c.gated_from is null then 16 else 256 end;
  -- A lock needs no place, so all the rows come back for it. So they do for a selective take.
  most constant int := case when r.mode <> 'lock' then q.max_running_per_tenant end;
  aside jsonb := c.keys -> 'tenants';
  at_limit jsonb := '{}'::jsonb;
  t record;
  positions nummultirange;
  left_aside nummultirange;
begin
  for t in
    select key as name, most is not null and (select true from pgaq_store.free_places(
      pgaq_private.scope_of(r.lane, key), most, 1, '{}', r.clock)) is null as is_at_limit
    from jsonb_object_keys(aside) key
  loop
    if t.is_at_limit then
      at_limit := at_limit || jsonb_build_object(t.name, true);
      continue;
    end if;
    positions := (aside ->> t.name)::nummultirange;
    left_aside := case when most is not null and r.pattern is null
      then pgaq_store.after_rows_of(r.lane, t.name, positions, rows, r.clock) end;
    c.ranges := c.ranges + (positions - coalesce(left_aside, '{}'));
    aside := case
      when left_aside is null then aside - t.name
      else aside || jsonb_build_object(t.name, left_aside)
    end;
  end loop;

  c.keys := pgaq_private.with_hint(c.keys, 'tenants', nullif(aside, '{}'));
  c.keys := pgaq_private.with_hint(c.keys, 'at_limit', nullif(at_limit, '{}'));
  return c;
end $$;

-- What is left of these positions after so many of a tenant's untouched rows, or null.
create or replace function pgaq_store.after_rows_of(
  the_lane int, the_tenant text, positions nummultirange, rows int, clock timestamptz
) returns nummultirange language plpgsql stable as $$
begin
  return (
    select positions * pgaq_private.from_to(d.pos, null) from unnest(positions) r, lateral (
      select pos from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
        and pgaq_private.tenant_name(tenant) = the_tenant and not pgaq_private.is_marked(xmax)
        and pgaq_private.is_available(due, expires_at, clock)
      order by pos offset 0) d
    offset rows limit 1);
end $$;
