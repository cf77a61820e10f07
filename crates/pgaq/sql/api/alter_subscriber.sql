create or replace function pgaq.alter_subscriber(
  queue text, name text, rule text default null, transformation text default null
) returns void language plpgsql as $$
declare
  kind text;
  written text;
begin
  -- Each is parsed out here, with the caller's rights, and handed over in a temporary table.
  for kind, written in values ('rule', rule), ('transformation', transformation) loop
    if written is null then
      perform pgaq_gate.set_expression(queue, name, kind, null);
    else
      perform pgaq_gate.compile_expression(queue, kind, written);
      perform pgaq_gate.set_expression(queue, name, kind, written);
      execute 'drop table pg_temp.pgaq_expression';
    end if;
  end loop;
end $$;

comment on function pgaq.alter_subscriber is $doc$
Replaces both the rule and the transformation of a subscriber or route; null removes one.

Each is one SQL expression over `payload`, `headers`, `priority` and `correlation`.

- `rule`: decides at enqueue whether the subscriber gets a message. If it fails, so does the
  enqueue.
- `transformation`: gives the payload that the subscriber sees at dequeue. If it fails, the message
  becomes a dead letter.

Needs the manage right. The owner of pgaq may use any function in an expression, and other roles
only PostgreSQL's own pure functions. Raises `AQ013` if there is no such subscriber, `AQ017` for a
bad expression, and `AQ016` for any on a ring, or for a transformation of `bytea`.
$doc$;

-- Stores what pgaq_gate.compile_expression has just parsed. `kind` is 'rule' or 'transformation'.
create or replace function pgaq_gate.set_expression(queue text, name text, kind text, written text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, name, routes_too => true);
  compiled constant text :=
    case when written is not null then pgaq_private.vet_expression(queue, kind) end;
begin
  if compiled is not null
    and (pgaq_private.is_ring(q) or (kind <> 'rule' and q.payload_type = 'bytea'::regtype))
  then
    raise exception 'a subscriber of "%" cannot have a %', queue, kind
      using errcode = 'AQ016',
        hint = 'Rings give every reader every message as it is, and bytes are not transformed.';
  end if;

  -- A call that changes nothing writes nothing, so it can run on every deploy.
  if kind = 'rule' then
    update pgaq_private.consumers set rule = written, compiled_rule = compiled
    where id = c.id and (rule, compiled_rule) is distinct from (written, compiled);
  else
    update pgaq_private.consumers set transformation = written, compiled_transformation = compiled
    where id = c.id
      and (transformation, compiled_transformation) is distinct from (written, compiled);
  end if;
  if found then
    perform pgaq_private.outdate_snapshots(q);
  end if;
end $$;
