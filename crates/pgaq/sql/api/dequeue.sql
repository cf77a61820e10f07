create or replace function pgaq.dequeue(
  queue text,
  batch_size int default 1,
  consumer text default null,
  wait interval default '0',
  correlation text default null,
  id bigint default null,
  condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  taken pgaq.message[];
  m pgaq.message;
begin
  if batch_size = 1 and num_nonnulls(consumer, correlation, id, condition, nullif(wait, '0')) = 0 then
    taken := pgaq_gate.dequeue_plain(queue);
  end if;
  if taken is null then
    taken := coalesce(case
      when condition is null and wait = interval '0' then pgaq_gate.take(queue, 'remove', batch_size, consumer, id, correlation, null)
      else pgaq_gate.receive(queue, 'remove', batch_size, consumer, wait, correlation, id, condition, null) end, '{}');
  end if;
  foreach m in array taken loop
    return next m;
  end loop;
end $$;
comment on function pgaq.dequeue is 'Takes the first ready messages. Commit, and they are done; roll back, and it was a failed attempt';

-- The short way out, for one message of a plain queue. It gives null for anything unusual, an
-- empty queue included, and pgaq_gate.take then looks properly.
create or replace function pgaq_gate.dequeue_plain(queue text) returns pgaq.message[]
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q record;
  taken pgaq.message[];
begin
  select table_id, plain_out as lane, rights, max_attempts, current_setting('pgaq.window_' || plain_out::text, true) as setting
  into q from pgaq_private.queues where name = queue;
  if q.setting <> '' and pgaq_private.may(q.rights, 'dequeue') then
    taken := pgaq_store.take_next(q.table_id, q.lane, q.max_attempts, q.setting::pgaq_private.window);
  elsif q.lane is not null and q.setting is null and pgaq_private.has_many_cursors() and pgaq_private.may(q.rights, 'dequeue') then
    taken := pgaq_store.take_first(q.table_id, q.lane, q.max_attempts);
  end if;
  return coalesce(taken, pgaq_private.take_passed_on(queue));
end $$;
