-- Stores checked messages, each with its own properties, and says whether it made any delivery.
-- A message whose id is null is left out. `audiences` comes from pgaq_private.recipient_lanes.
-- `options` is null if no message has any.
-- In a grouped queue, `group_key` takes the place of every message's key.
create or replace function pgaq_store.put_messages(
  q pgaq_private.queues, ids bigint[], messages pgaq.new_message[],
  options pgaq_private.job_options[], audiences text[], group_key text
) returns boolean language plpgsql as $$
declare
  writer constant bigint := txid_current();
  clock constant timestamptz := clock_timestamp();
  common_lanes constant int[] := case when cardinality(audiences) = 1 then audiences[1]::int[] end;
  turns jsonb;
begin
  if q.fair then
    turns := pgaq_store.give_turns(array(
      select pgaq_private.arrival_of(
        q, unnest(coalesce(common_lanes, m.unnest::int[])), m.id, m.priority, m.tenant,
        is_delayed => (m.run_at > clock or m.delay > interval '0') is true)
      from rows from (unnest(ids), unnest(messages), unnest(options), unnest(audiences)) m (id)
      where m.id is not null));
  end if;

  with arrived as (
    -- `m.unnest` is the message's entry in `audiences`.
    select m.*, coalesce(common_lanes, m.unnest::int[]) as lanes,
      pgaq_private.position(coalesce(m.priority, 0) * q.by_priority::int, m.id) as pos,
      case when m.run_at > clock then m.run_at else clock + nullif(m.delay, '0') end as due
    from rows from (unnest(ids), unnest(messages), unnest(options), unnest(audiences)) m (id)
    where m.id is not null
  ), bodies as (
    -- A message with several recipients has its content stored once, and shared.
    insert into pgaq_store.bodies (id, lanes, pos, payload, bytes, headers)
    select id, lanes, case when turns is null then pos else pgaq_private.first_turn_position() end,
      payload, bytes, headers
    from arrived where cardinality(lanes) > 1
  ), numbered as (
    -- All the deliveries of a message have one number, so that those of a lane are consecutive.
    select *, nextval(q.deliveries) as delivery, cardinality(lanes) > 1 as shared from arrived
  )
  insert into pgaq_store.deliveries (
    lane, track, id, delivery, txid, enqueued_at, priority, pos,
    shared, payload, bytes, headers,
    gated, key, due, expires_at,
    correlation, original_id, original_queue, exception_queue, tenant, own_max_attempts)
  select m.lane, m.lane, m.id, m.delivery, writer, clock, coalesce(m.priority, 0),
    case when turns is null then m.pos
      else (turns -> pgaq_private.turn_key(m.lane, m.id))::numeric end,
    m.shared,
    case when not m.shared then m.payload end,
    case when not m.shared then m.bytes end,
    case when not m.shared then m.headers end,
    coalesce(m.key, group_key) is not null or coalesce(cardinality(m.depends_on) > 0, false),
    coalesce(m.key, group_key),
    m.due, coalesce(m.due, clock) + m.expiration,
    m.correlation, m.original_id, m.original_queue, m.exception_queue,
    pgaq_private.stored_tenant(q, m.tenant), m.max_attempts
  from (select *, unnest(lanes) as lane from numbered) m;
  return found;
end $$;
