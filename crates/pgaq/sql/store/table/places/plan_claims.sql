-- The first rows within `ranges` that are in turn and have free places, with those places. `used`
-- are the places that this transaction has already. It keeps no lock, so it can be out of date by
-- the time the rows are claimed.
create or replace function pgaq_store.plan_claims(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor, ranges nummultirange,
  skip tid[], used bigint[]
) returns pgaq_private.plan language plpgsql as $$
declare
  growth constant int := 4;
  max_page_size constant int := 4096;
  judged_at constant timestamptz := pgaq_private.lease_clock(r.lane, r.clock);
  at_limit jsonb := coalesce(c.keys -> 'at_limit', '{}');
  places bigint[];
  page_size int;
  page pgaq_private.applicant[];
  end_of_page numeric;
  chosen pgaq_private.applicant[] := '{}'::pgaq_private.applicant[];
  admitted record;
  tenant_places bigint[] := '{}'::bigint[];
begin
  -- 1. The queue's limit says how many rows to look for.
  if q.max_running is not null and r.wanted > 0 then
    places := array(select * from pgaq_store.free_places(
      pgaq_private.scope_of(r.lane, null), q.max_running, r.wanted, used, judged_at));
    r.wanted := cardinality(places);
  end if;
  if r.wanted <= 0 then
    return pgaq_store.plan_of(q, r, chosen, places, tenant_places, reached => lower(ranges));
  elsif c.keys ? 'blocked' then
    ranges := ranges - pgaq_private.known_blocked(pgaq_private.check_known_blocked(c));
  end if;

  -- 2. Read the lane in pages. A tenant that runs out of places is left out of the later ones.
  page_size := r.wanted;
  while cardinality(chosen) < r.wanted and not isempty(ranges) loop
    page := pgaq_store.applicants(r, c, ranges, page_size, skip, at_limit);
    exit when cardinality(page) = 0;
    end_of_page := (page[page_size]).pos;
    if r.in_turn then
      page := pgaq_store.applicants_in_turn(r, c, page);
    end if;
    if q.max_running_per_tenant is not null then
      admitted := pgaq_store.admit_tenants(r.lane, q.max_running_per_tenant, page,
        r.wanted - cardinality(chosen), used || tenant_places, judged_at);
      page := admitted.rows;
      tenant_places := tenant_places || admitted.places;
      at_limit := at_limit || admitted.at_limit;
    end if;
    chosen := chosen || page[:r.wanted - cardinality(chosen)];

    exit when end_of_page is null;
    ranges := ranges * pgaq_private.from_to(end_of_page + 1, null);
    page_size := least(page_size * growth, max_page_size);
  end loop;
  return pgaq_store.plan_of(q, r, chosen, places, tenant_places, (chosen[r.wanted]).pos);
end $$;

-- The first `size` available rows within these ranges that nobody holds or has claimed, and whose
-- tenants are not among the keys of `at_limit`.
create or replace function pgaq_store.applicants(
  r pgaq_private.request, c pgaq_private.cursor, ranges nummultirange, size int, skip tid[],
  at_limit jsonb
) returns pgaq_private.applicant[] language plpgsql as $$
begin
  return array(
    select free.applicant from unnest(ranges) within, lateral (
      select row(ctid, id, pos, pgaq_private.tenant_name(tenant), gated,
        failures > 0 or pgaq_private.is_marked(xmax))::pgaq_private.applicant as applicant
      from pgaq_store.deliveries
      where lane = r.lane and pos >= lower(within) and pos < upper(within)
        and case when not at_limit ? pgaq_private.tenant_name(tenant)
          then (skip is null or ctid <> all(skip))
            and (r.pattern is null or correlation like r.pattern)
            and pgaq_private.is_available(due, expires_at, r.clock)
            and pgaq_private.is_seen(txid, c.unseen, r.me)
            and pgaq_private.is_unlocked(pgaq_private.claim_lock(r.lane, id))
            -- A take by id may follow pgaq.lock_messages, whose mark it cannot always tell.
            and (r.only_id is not null or not pgaq_private.is_held(xmax)
              or pgaq_private.is_own_mark(xmax))
        end
      order by pos limit size) free
    limit size);
end $$;

-- Those of a page's rows that are in turn, and whose keys no other transaction has.
create or replace function pgaq_store.applicants_in_turn(
  r pgaq_private.request, c pgaq_private.cursor, page pgaq_private.applicant[]
) returns pgaq_private.applicant[] language plpgsql as $$
declare
  gated constant nummultirange :=
    (select range_agg(numrange(a.pos, a.pos + 1)) from unnest(page) a where a.gated);
  read record;
begin
  if gated is null then
    return page;
  end if;
  read := pgaq_store.read_in_turn(r.lane, c, gated, cardinality(page), null, false, r.clock);
  return array(
    select a from unnest(page) a
    where not a.gated or a.id in (
      select m.id from unnest(read.candidates) m
      where m.key is null or pgaq_private.is_unlocked(pgaq_private.key_lock(r.lane, m.key))));
end $$;

-- The first `wanted` rows of a page whose tenants have places for them, and those places. The keys
-- of `at_limit` are the tenants that had too few.
create or replace function pgaq_store.admit_tenants(
  the_lane int, most int, page pgaq_private.applicant[], wanted int, used bigint[],
  clock timestamptz,
  out rows pgaq_private.applicant[], out places bigint[], out at_limit jsonb
) language plpgsql as $$
begin
  select
    coalesce((array_agg(page[s.n]) filter (where s.place is not null))[:wanted], '{}'),
    (array_agg(s.place) filter (where s.place is not null))[:wanted],
    coalesce(jsonb_object_agg(s.tenant, true) filter (where s.place is null), '{}')
  into rows, places, at_limit from (
    select t.tenant, unnest(t.numbers) as n, unnest(array(
      select * from pgaq_store.free_places(pgaq_private.scope_of(the_lane, t.tenant), most,
        cardinality(t.numbers), used, clock))) as place
    from (
      select a.tenant, (array_agg(a.ordinality order by a.ordinality))[:wanted] as numbers
      from unnest(page) with ordinality a group by a.tenant) t
    order by n) s;
end $$;

-- The plan that gives these rows these places, as far as the limit on a batch's bytes allows.
create or replace function pgaq_store.plan_of(
  q pgaq_private.queues, r pgaq_private.request, rows pgaq_private.applicant[],
  places bigint[], tenant_places bigint[], reached numeric
) returns pgaq_private.plan language plpgsql as $$
declare
  plan pgaq_private.plan;
  fitting int;
begin
  if cardinality(rows) = 0 then
    plan.reached := reached;
    return plan;
  end if;
  select array_agg(row(a.id, places[a.ordinality], tenant_places[a.ordinality])
      ::pgaq_private.claim),
    array_agg(a.tid), range_agg(numrange(a.pos, a.pos + 1)), bool_or(a.was_tried), reached
  into plan from unnest(rows) with ordinality a;

  if cardinality(rows) > 1 and pgaq_store.may_pass_limit(cardinality(rows), q.multiple_consumers)
  then
    fitting :=
      pgaq_store.rows_within_limit(q, r.lane, plan.positions, cardinality(rows), null, r.clock);
    if fitting < cardinality(rows) then
      return pgaq_store.plan_of(q, r, rows[:fitting], places, tenant_places, (rows[fitting]).pos);
    end if;
  end if;
  return plan;
end $$;
