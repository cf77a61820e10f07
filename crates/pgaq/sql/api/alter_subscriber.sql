create or replace function pgaq.alter_subscriber(queue text, name text, rule text default null, transformation text default null)
returns void language plpgsql as $$
declare
  kind text;
  written text;
begin
  for kind, written in values ('rule', rule), ('transformation', transformation) loop
    if written is not null then
      perform pgaq_gate.compile_expression(queue, kind, written);
    end if;
    perform pgaq_gate.set_expression(queue, name, kind, written);
    if written is not null then
      execute 'drop table pg_temp.pgaq_expression';
    end if;
  end loop;
end $$;
comment on function pgaq.alter_subscriber is 'Replaces a subscriber''s rule and transformation; null removes one';

create or replace function pgaq_gate.set_expression(queue text, name text, kind text, written text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, name, routes_too => true);
  compiled constant text := case when written is not null then pgaq_private.vet_expression(queue, kind) end;
begin
  if kind = 'rule' then
    update pgaq_private.consumers set rule = written, compiled_rule = compiled where id = c.id;
  else
    update pgaq_private.consumers set transformation = written, compiled_transformation = compiled where id = c.id;
  end if;
  if compiled is not null and (q.kind = 'ring' or (kind <> 'rule' and q.payload_type = 'bytea'::regtype)) then
    raise exception 'a subscriber of "%" cannot have a %', queue, kind
      using errcode = 'AQ016', hint = 'Rings give every reader every message as it is, and bytes are not transformed.';
  end if;
end $$;
