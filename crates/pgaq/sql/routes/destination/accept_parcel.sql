-- Enqueues a parcel that pgaq_gate.read_route gave at the source. Says how many messages, from the
-- first on, were dealt with (all, unless a ring filled up), and which of those were rejected and
-- why. `faults` holds a reason for each message that is to be rejected untried.
--
-- It runs with the caller's rights, since a payload type's checks are somebody's code.
create or replace function pgaq_gate.accept_parcel(
  queue text, consumer text,
  ids bigint[], source text, origin uuid, shape text, payloads jsonb[], bytes bytea[],
  priorities int[], correlations text[], headers jsonb[], keys text[], groups bigint[],
  delays interval[], expirations interval[], trails text[], faults text[],
  out taken int, out rejected bigint[], out reasons text[]
) language plpgsql as $$
declare
  here record := pgaq_gate.describe_destination(queue, consumer);
  size constant int := cardinality(ids);
  recipients constant text[] := case when consumer is not null then array[consumer] end;
  -- A composite's literal means something only to a type of the same shape.
  keeps_bytes constant boolean := shape = here.shape;
  messages pgaq.new_message[];
begin
  -- 1. Bytes fit only a queue of bytes. A parcel that asks for nothing special tries the fast path.
  if shape = 'bytea' and not keeps_bytes then
    faults := array_fill(format('queue "%s" holds %s, not bytea', queue, here.shape), array[size]);
  elsif num_nonnulls(consumer, bytes, keys, delays, expirations, faults, here.origin) = 0 then
    if pgaq_gate.accept_plain_parcel(
      queue, ids, source, payloads, priorities, correlations, headers)
    then
      select size, '{}'::bigint[], '{}'::text[] into taken, rejected, reasons;
      return;
    end if;
  end if;

  -- 2. Leave behind what this queue has no use for. A delay stays: a queue that cannot keep it must
  -- reject the message.
  messages := array(
    select row(
      unnest(payloads),
      unnest(case when keeps_bytes then bytes end),
      unnest(case when here.takes_properties then priorities end),
      unnest(delays),
      unnest(case when here.takes_properties then expirations end),
      unnest(correlations),
      unnest(headers),
      recipients,
      unnest(case when here.takes_properties and not here.grouped then keys end),
      null, null, null,  -- dedup_key, depends_on and exception_queue
      unnest(ids),
      source)::pgaq.new_message);

  -- 3. If messages can go on from here, reject those that have been here before.
  if here.origin is not null then
    faults := array(
      select coalesce(m.fault, case when here.origin = any(m.trail::uuid[] || origin)
        then format('a loop: the message has been in queue "%s" before', queue) end)
      from unnest(ids, faults, trails) m (id, fault, trail));
  end if;

  -- 4. Enqueue the others.
  select * into taken, rejected, reasons
  from pgaq_gate.enqueue_or_reject(
    queue, messages, ids, faults, case when here.grouped then groups end,
    trails, case when here.origin is not null then origin end);
  if here.grouped then
    perform pgaq_gate.end_arriving_group();
  end if;
end $$;

-- Enqueues the messages in order, and rejects each that has a fault or causes an error. It keeps
-- their `groups` apart, and records their trails unless `last_origin` is null.
--
-- A subtransaction for each message would be simple, and slow. So a whole stretch goes in at once.
-- One that fails is halved until the message to blame is alone, and then the stretches grow again.
create or replace function pgaq_gate.enqueue_or_reject(
  queue text, messages pgaq.new_message[], ids bigint[], faults text[], groups bigint[],
  trails text[], last_origin uuid,
  out taken int, out rejected bigint[], out reasons text[]
) language plpgsql as $$
declare
  ring_is_full constant text := 'AQ201';
  size constant int := cardinality(ids);
  stride int := size;
  first int;
  last int;
  new_ids bigint[];
begin
  select 0, '{}'::bigint[], '{}'::text[] into taken, rejected, reasons;
  while taken < size loop
    first := taken + 1;
    if faults[first] is not null then
      rejected := rejected || ids[first];
      reasons := reasons || faults[first];
      taken := first;
      continue;
    end if;

    -- A stretch ends before the next fault, and before the next group.
    last := least(taken + stride, size);
    if faults is not null or groups is not null then
      last := coalesce((
        select n - 1 from generate_series(first + 1, last) n
        where faults[n] is not null or groups[n] <> groups[first]
        limit 1), last);
    end if;
    if groups[first] <> groups[taken] then
      perform pgaq_gate.end_arriving_group();
    end if;

    begin
      -- A slice is a copy, which a parcel that goes in whole is spared.
      new_ids := pgaq_gate.conform_and_put(
        queue, case when last - taken = size then messages else messages[first:last] end,
        null, null, '0');
      if last_origin is not null then
        perform pgaq_gate.record_trails(queue, new_ids, trails[first:last], last_origin);
      end if;
      taken := last;
      stride := least(stride * 2, size);
    exception when others or assert_failure then
      if sqlstate <> ring_is_full and not pgaq_gate.blames_message(sqlstate) then
        raise;
      elsif last > first then
        stride := (last - taken) / 2;
      elsif sqlstate = ring_is_full then
        exit;
      else
        rejected := rejected || ids[first];
        reasons := reasons || pgaq_gate.rejection_reason(sqlerrm);
        taken := first;
      end if;
    end;
  end loop;
end $$;

-- A link's role may have no more than the enqueue right, and so cannot call into pgaq_private.
-- This needs no right: it changes only a setting that is the caller's own.
create or replace function pgaq_gate.end_arriving_group()
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.end_group();
end $$;
