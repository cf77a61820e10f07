-- What an edge says of itself. Two copies of a file report to one row, so a healthy report clears a
-- divergence only when the stopped copy has not been heard for a while.
create or replace function pgaq_gate.report_edge(
  queue text, direction text, identity text, name text, backlog bigint, last_error text,
  divergence text
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  longest_text constant int := 1000;
  a_while constant interval := interval '5 minutes';
  edge constant pgaq_private.edges := pgaq_private.lock_edge(queue, direction, identity);
begin
  update pgaq_private.edges e
  set name = left(name, longest_text), heard_at = clock_timestamp(), backlog = backlog,
    last_error = left(last_error, longest_text),
    divergence = coalesce(left(divergence, longest_text),
      case when e.divergence_heard_at > now() - a_while then e.divergence end),
    divergence_heard_at = case when divergence is null then e.divergence_heard_at else now() end
  where (e.queue_id, e.direction, e.identity) = (edge.queue_id, edge.direction, edge.identity);
end $$;

-- The server's part of a resync. A file that pushes comes back under a new key. One that pulls
-- starts at batch 0 with this token, and gets the parcel that nobody has confirmed.
create or replace function pgaq_gate.reset_edge(
  queue text, direction text, identity text, token uuid
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  edge constant pgaq_private.edges := pgaq_private.lock_edge(queue, direction, identity);
begin
  if direction = 'push' then
    delete from pgaq_private.edges e
    where (e.queue_id, e.direction, e.identity) = (edge.queue_id, edge.direction, edge.identity);
  else
    update pgaq_private.edges e set batch = 0, token = token, divergence = null
    where (e.queue_id, e.direction, e.identity) = (edge.queue_id, edge.direction, edge.identity);
  end if;
end $$;

-- The rows of the view pgaq.edges, but for what waits in the queue.
create or replace function pgaq_gate.edges()
returns table (
  queue text, name text, direction text, consumer text, state text, heard_at timestamptz,
  backlog bigint, batches bigint, error text
) language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select q.name, coalesce(e.name, ''), e.direction,
    case when e.direction = 'pull' then nullif(e.identity, '') end,
    case
      when e.divergence is not null then 'diverged'
      when e.last_error is not null then 'failing'
      else 'running'
    end,
    e.heard_at, coalesce(e.backlog, e.parcel_size),
    case e.direction
      when 'push' then (pgaq_private.handover_of(e.identity::uuid, q.name)).batch
      else e.batch
    end,
    coalesce(e.divergence, e.last_error)
  from pgaq_private.edges e join pgaq_private.queues q on q.id = e.queue_id
  where pgaq_private.may(q.rights, 'any')
$$;
