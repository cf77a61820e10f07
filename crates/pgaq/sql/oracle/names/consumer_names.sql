-- Oracle's AUDITOR is pgaq's auditor. A native call that names AUDITOR would make a second
-- consumer, which the views show under the same name and no Oracle call can reach.
create or replace function pgaq_oracle.refuse_twin_consumer()
returns trigger language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  twin record;
begin
  select q.name as queue, c.name into twin
  from pgaq_private.queues q
    join pgaq_oracle.queue_tables t on t.table_id = q.table_id
    join pgaq_private.consumers c on c.queue_id = q.id
  where q.id = new.queue_id and c.name in (lower(new.name), upper(new.name)) and c.name <> new.name
    and pgaq_oracle.shown(c.name) = pgaq_oracle.shown(new.name);
  if found then
    raise exception 'queue "%" has the consumer "%", which to Oracle is the same as "%"',
      twin.queue, twin.name, new.name
      using errcode = 'AQ006', hint = format('Write %L.', twin.name);
  end if;
  return new;
end $$;

create or replace trigger refuse_twin_consumer before insert on pgaq_private.consumers
for each row execute function pgaq_oracle.refuse_twin_consumer();
