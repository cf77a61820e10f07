-- An *edge* is one route of a SQLite file, which connects to this server; the crate pgaq-sqlite
-- runs it. One that pushes is an ordinary source of handovers, and one that pulls uses fetch.sql.

-- Checks the caller's right, and gives the edge's row, locked. It is made if there is none.
create or replace function pgaq_private.lock_edge(queue text, direction text, identity text)
returns pgaq_private.edges language plpgsql as $$
#variable_conflict use_variable
declare
  pulls constant boolean := direction = 'pull';
  q constant pgaq_private.queues :=
    pgaq_private.open_queue(queue, case when pulls then 'dequeue' else 'enqueue' end);
  consumer_id constant int :=
    case when pulls then (pgaq_private.consumer_named(q, identity)).id end;
  -- A key has several spellings.
  known_as constant text :=
    case when pulls then coalesce(identity, '') else identity::uuid::text end;
  edge pgaq_private.edges;
begin
  perform pgaq_private.await_edge(q.id, known_as);
  select * into edge from pgaq_private.edges e
  where (e.queue_id, e.direction, e.identity) = (q.id, direction, known_as);
  if not found then
    insert into pgaq_private.edges (queue_id, direction, identity, consumer_id)
    values (q.id, direction, known_as, consumer_id)
    returning * into edge;
  end if;
  return edge;
end $$;

-- The lock is advisory, so that taking it writes nothing.
create or replace function pgaq_private.await_edge(queue_id int, identity text)
returns void language sql as $$
  select pg_advisory_xact_lock(pgaq_private.lock_class('edge'), hashtext(queue_id || identity))
$$;
