-- The rows of the view pgaq.propagations, but for each route's backlog.
create or replace function pgaq_gate.propagations() returns table (
  key uuid, queue text, link text, to_queue text, to_consumer text, name text, address text,
  state text, messages bigint, bytes bigint, rejected bigint, batches bigint,
  failures int, total_failures bigint, last_error text, last_error_at timestamptz,
  last_run_at timestamptz, next_run_at timestamptz,
  subscribed boolean, rule text, transformation text, created_at timestamptz,
  rejected_in_a_row bigint, waits_for_room boolean
) language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select r.key, q.name, l.name, r.to_queue, r.to_consumer, c.name, c.address,
    state, p.messages, p.bytes, p.rejected, p.batch,
    r.failures, r.total_failures, pgaq_gate.legible(coalesce(r.divergence, r.last_error)),
    r.last_error_at, p.at,
    case state
      when 'running' then statement_timestamp()
      when 'failing' then greatest(r.retry_at, statement_timestamp())
      when 'waiting' then case when s.window_start > clock_timestamp() then s.window_start end
    end,
    c.subscribed, c.rule, c.transformation, c.created_at,
    p.rejected_in_a_row, state = 'running' and pgaq_private.waits_for_room(r)
  from pgaq_private.routes r
    join pgaq_private.consumers c on c.id = r.id
    join pgaq_private.queues q on q.id = r.queue_id
    left join pgaq_private.links l on l.id = r.link_id,
    pgaq_private.schedule_of(r) s,
    pgaq_private.route_state(r, s) state,
    pgaq_private.progress_of(r) p
  where pgaq_private.may(q.rights, 'any')
$$;
