-- Enqueues what pgaq_gate.read_route gave at the source. Says how many messages, from the first
-- on, were dealt with (all, unless a ring filled up), and which of those were rejected and why.
--
-- It runs with the caller's rights, since a payload type's checks are somebody's code.
create or replace function pgaq_gate.accept_parcel(
  queue text, consumer text,
  ids bigint[], source text, origin uuid, shape text, payloads jsonb[], bytes bytea[], priorities int[], correlations text[], headers jsonb[],
  keys text[], groups bigint[], delays interval[], expirations interval[], trails text[], faults text[],
  out taken int, out rejected bigint[], out reasons text[]
) language plpgsql as $$
declare
  here record := pgaq_gate.describe_destination(queue, consumer);
  size constant int := cardinality(ids);
  recipients constant text[] := case when consumer is not null then array[consumer] end;
  -- A composite's literal means something only to a type of the same shape.
  keeps_bytes constant boolean := shape = here.shape;
  messages pgaq.new_message[];
  stride int := size;
  first int;
  last int;
  new_ids bigint[];
begin
  select 0, '{}'::bigint[], '{}'::text[] into taken, rejected, reasons;
  if shape = 'bytea' and not keeps_bytes then
    faults := array_fill(format('queue "%s" holds %s, not bytea', queue, here.shape), array[size]);
  elsif num_nonnulls(consumer, bytes, keys, delays, expirations, faults) = 0 then
    if pgaq_gate.accept_plain_parcel(queue, ids, source, payloads, priorities, correlations, headers) then
      taken := size;
      return;
    end if;
  end if;

  -- What the destination has no use for is left behind; a delay that it cannot keep is a reason to reject.
  messages := array(
    select row(unnest(payloads), unnest(case when keeps_bytes then bytes end), unnest(case when not here.is_ring then priorities end),
      unnest(delays), unnest(case when not here.is_ring then expirations end), unnest(correlations), unnest(headers), recipients,
      unnest(case when not (here.is_ring or here.grouped) then keys end), null, null, null, unnest(ids), source)::pgaq.new_message);
  if here.origin is not null then
    faults := array(
      select coalesce(fault, case when here.origin = any(trail::uuid[] || origin) then format('a loop: the message has been in queue "%s" before', queue) end)
      from unnest(ids, faults, trails) m (id, fault, trail));
  end if;
  groups := case when here.grouped then groups end;

  -- A stretch that fails is halved until the message to blame is alone.
  while taken < size loop
    first := taken + 1;
    last := least(taken + stride, size);
    if faults[first] is not null then
      rejected := rejected || ids[first];
      reasons := reasons || faults[first];
      taken := first;
      continue;
    elsif faults is not null or groups is not null then
      last := coalesce((
        select n - 1 from generate_series(first + 1, last) n where faults[n] is not null or groups[n] <> groups[first] limit 1), last);
      perform pgaq_private.end_group() where groups[first] <> groups[taken];
    end if;

    begin
      new_ids := pgaq_gate.conform_and_put(queue, case when last - taken = size then messages else messages[first:last] end, null, null, '0');
      if here.origin is not null then
        perform pgaq_gate.record_trails(queue, new_ids, trails[first:last], origin);
      end if;
      taken := last;
      stride := least(stride * 2, size);
    exception when others or assert_failure then
      if sqlstate <> 'AQ201' and not pgaq_gate.blames_message(sqlstate) then
        raise;
      elsif last > first then
        stride := (last - taken) / 2;
      elsif sqlstate = 'AQ201' then
        exit;
      else
        rejected := rejected || ids[first];
        reasons := reasons || left(sqlerrm, 1000);
        taken := first;
      end if;
    end;
  end loop;
  perform pgaq_private.end_group() where here.grouped;
end $$;

-- The short way in; see pgaq_gate.enqueue_plain. False if the queue or some message needs the long one.
create or replace function pgaq_gate.accept_plain_parcel(
  queue text, ids bigint[], source text, payloads jsonb[], priorities int[], correlations text[], headers jsonb[]
) returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
begin
  if q.plain_in is null or cardinality(ids) > pgaq_gate.limit_of('batch_size')
    or array[cardinality(payloads), cardinality(priorities)] <> array[cardinality(ids), cardinality(ids)]
    or num_nonnulls(array_position(payloads, null), array_position(priorities, null)) > 0
  then
    return false;
  end if;
  perform pgaq_private.check_content(queue, m.payload, null, m.correlation, m.headers)
  from (select unnest(payloads) as payload, unnest(correlations) as correlation, unnest(headers) as headers) m
  where pgaq_private.is_small(m.payload) is not true or m.correlation is not null or m.headers is not null;
  perform pgaq_store.put_parcel(q, ids, source, payloads, priorities, correlations, headers), pgaq_private.wake(q.id);
  return true;
exception when sqlstate 'AQ006' or sqlstate 'AQ007' then
  return false;
end $$;

-- `origin` is null unless a message for this consumer can go on from here.
create or replace function pgaq_gate.describe_destination(
  queue text, consumer text, out shape text, out grouped boolean, out is_ring boolean, out origin uuid
) language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
begin
  shape := pgaq_private.shape(q.payload_type);
  grouped := q.grouped;
  is_ring := q.kind = 'ring';
  if q.multiple_consumers then
    select r.origin into origin from pgaq_private.routes r join pgaq_private.consumers c on c.id = r.id
    where r.queue_id = q.id and c.name = coalesce(consumer, c.name) limit 1;
  end if;
end $$;

create or replace function pgaq_gate.record_trails(queue text, ids bigint[], trails text[], last_origin uuid) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
begin
  insert into pgaq_private.trails (route_id, message_id, origins)
  select c.id, m.id, m.trail::uuid[] || last_origin from pgaq_private.consumers c, unnest(ids, trails) m (id, trail)
  where c.queue_id = q.id and c.address is not null and q.kind = 'ring'
  union all
  select c.id, m.id, m.trail::uuid[] || last_origin
  from pgaq_private.consumers c, pgaq_store.find(q, c.lane, ids) f join unnest(ids, trails) m (id, trail) on m.id = f.id
  where c.queue_id = q.id and c.address is not null and q.kind <> 'ring'
  on conflict do nothing;
end $$;
