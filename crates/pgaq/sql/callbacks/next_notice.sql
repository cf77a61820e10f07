-- The first ready message that a 'notify' callback has yet to be told of in its present attempt.
-- The callback must be able to dequeue it on another connection, so the row is not locked: an
-- advisory lock keeps the other runners away, and the notice counts once this transaction commits.
create or replace function pgaq_private.next_notice(cb pgaq_private.callbacks, q pgaq_private.queues, consumer text) returns pgaq.message
language plpgsql as $$
declare
  lane constant int := (pgaq_private.consumer_named(q, consumer)).lane;
  page pgaq.message[];
  m pgaq.message;
  keys text[] := '{}'::text[];
  size int := 4;
begin
  loop
    page := pgaq_gate.look(q.name, size, consumer, null, null, m.id, m.priority, to_take => true);
    foreach m in array page loop
      continue when m.key = any(keys);  -- it is not this one's turn
      keys := array_remove(keys || m.key, null);
      continue when not pgaq_private.is_news(cb.id, m);
      continue when not pg_try_advisory_xact_lock(pgaq_private.notice_lock(cb.id, m.id));
      -- Another runner may have finished with it just before the lock was ours.
      continue when not pgaq_private.is_news(cb.id, m) or pgaq_gate.look(q.name, 1, consumer, m.id, null, null, null) = '{}';
      insert into pgaq_private.callback_notices (callback_id, message_id, attempt) values (cb.id, m.id, m.attempt)
      on conflict (callback_id, message_id) do update set attempt = excluded.attempt, again_at = null;
      return m;
    end loop;
    exit when cardinality(page) < size;
    m := page[size];
    size := 50;
  end loop;

  delete from pgaq_private.callback_notices where ctid = any(array(
    select n.ctid from pgaq_private.callback_notices n
    where n.callback_id = cb.id and not exists (select from pgaq_store.find(q, lane, array[n.message_id])) for update skip locked));
  return null;
end $$;

create or replace function pgaq_private.is_news(callback int, m pgaq.message) returns boolean
language plpgsql as $$
begin
  return not exists (
    select from pgaq_private.callback_notices n
    where n.callback_id = callback and n.message_id = m.id and n.attempt = m.attempt and coalesce(n.again_at > clock_timestamp(), true));
end $$;
