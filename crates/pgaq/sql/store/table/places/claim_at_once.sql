-- The quick way to claim, for the usual case: the first rows have never been tried, each has a free
-- place, and none of their places has been used for a lease. It reads the rows once, where
-- pgaq_store.plan_claims and pgaq_store.claim read them in several steps. It needs READ COMMITTED.
--
-- For anything unusual it raises AQ299, and the caller's block then gives the locks back. `used`
-- are all the places that the transaction has by the end.
create or replace function pgaq_store.claim_at_once(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor, ranges nummultirange,
  out used bigint[], out tids tid[], out reached numeric
) language plpgsql as $$
declare
  at_limit constant jsonb := coalesce(c.keys -> 'at_limit', '{}');
  lane_scope constant bigint := pgaq_private.scope_of(r.lane, null);
  scopes bigint[] := case when q.max_running is not null then array[lane_scope] end;
  -- A bit for each hash of a scope in which the transaction may have a place. It is far cheaper to
  -- test than `used`.
  bits constant int := 4096;
  met bytea;
  d record;
  place bigint;
begin
  used := pgaq_private.own_places();
  met := decode(repeat(case when cardinality(used) = 0 then '00' else 'ff' end, bits / 8), 'hex');

  -- 1. Lock places and then their message, as pgaq_private.try_claims does.
  for d in
    select s.* from unnest(ranges) within, lateral (
      select ctid as tid, pos, pgaq_private.claim_lock(r.lane, id) as claim_lock,
        pgaq_private.scope_of(r.lane, pgaq_private.tenant_name(tenant)) as scope,
        failures > 0 or pgaq_private.is_marked(xmax) as was_tried
      from pgaq_store.deliveries
      where lane = r.lane and pos >= lower(within) and pos < upper(within)
        and case when not at_limit ? pgaq_private.tenant_name(tenant)
          then pgaq_private.is_available(due, expires_at, r.clock)
            and pgaq_private.is_seen(txid, c.unseen, r.me)
        end
      order by pos offset 0) s
  loop
    continue when not pgaq_private.is_unlocked(d.claim_lock);
    if d.was_tried then
      raise sqlstate 'AQ299';
    end if;
    if q.max_running is not null then
      place := pgaq_private.lock_some_place(lane_scope, q.max_running, used);
      used := array_append(used, place);
    end if;
    if q.max_running_per_tenant is not null then
      -- A tenant's first place is mostly free.
      place := case
        when get_bit(met, d.scope & (bits - 1)) = 0 and pg_try_advisory_xact_lock(d.scope)
          then d.scope
        else pgaq_private.lock_some_place(d.scope, q.max_running_per_tenant, used)
      end;
      met := set_bit(met, d.scope & (bits - 1), 1);
      used := array_append(used, place);
      scopes := array_append(scopes, d.scope);
    end if;
    if not pg_try_advisory_xact_lock(d.claim_lock) then
      raise sqlstate 'AQ299';
    end if;
    tids := array_append(tids, d.tid);
    if cardinality(tids) = r.wanted then
      reached := d.pos;
      exit;
    end if;
  end loop;

  -- 2. This snapshot shows all that others did with these rows and places before they were locked.
  perform from pgaq_store.deliveries where ctid = any(tids) and not pgaq_private.is_marked(xmax)
  having count(*) < cardinality(tids) or (count(*) > 0 and exists (
    select from unnest(scopes) s, lateral (
      select from pgaq_private.leased_places l
      where l.place >= s and l.place <= pgaq_private.last_place(s) limit 1) lease));
  if found then
    raise sqlstate 'AQ299';
  end if;
end $$;

-- Whether a take may try the quick way. It is inlined.
create or replace function pgaq_store.may_claim_at_once(
  q pgaq_private.queues, r pgaq_private.request, skip tid[]
) returns boolean language sql as $$
  select r.mode <> 'lease' and r.wanted > 0 and not r.in_turn and skip is null
    and pgaq_private.reads_committed()
    and (r.wanted = 1 or not pgaq_store.may_pass_limit(r.wanted, q.multiple_consumers))
$$;

-- Claims rows the quick way and locks them. It gives null if that way does not apply.
create or replace function pgaq_store.lock_claimed_at_once(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor, ranges nummultirange
) returns pgaq_private.locked language plpgsql as $$
declare
  claimed record;
  got pgaq_private.locked;
begin
  begin
    claimed := pgaq_store.claim_at_once(q, r, c, ranges);
  exception when sqlstate 'AQ299' then
    return null;
  end;

  select array_agg(d.ctid), array_agg(d.ctid) filter (where d.marked), 0, claimed.reached
  into got.tids, got.marked, got.failures, got.reached from (
    select ctid, pgaq_private.is_marked(xmax) as marked from pgaq_store.deliveries
    where ctid = any(claimed.tids) for update skip locked) d;
  if got.tids is not null then
    perform pgaq_private.save_own_places(claimed.used);
  end if;
  return got;
end $$;
