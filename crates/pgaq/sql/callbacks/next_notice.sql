-- The first ready message that a 'notify' callback has yet to be told of in its present attempt,
-- or null. A row of pgaq_private.callback_notices records that it has been told.
create or replace function pgaq_private.next_notice(
  cb pgaq_private.callbacks, q pgaq_private.queues, consumer text
) returns pgaq.message language plpgsql as $$
declare
  -- News is usually at the front, so the first page is small.
  first_page_size constant int := 4;
  later_page_size constant int := 50;
  page_size int := first_page_size;
  page pgaq.message[];
  m pgaq.message;
  last_seen pgaq.message;
  keys_met text[] := '{}'::text[];
begin
  loop
    page := pgaq_gate.look(
      q.name, page_size, consumer, null, null, last_seen.id, last_seen.priority, to_take => true);
    exit when cardinality(page) = 0;
    foreach m in array page loop
      -- Only the first message of a key has its turn.
      continue when m.key = any(keys_met);
      keys_met := array_remove(keys_met || m.key, null);
      if pgaq_private.claim_notice(cb, q, consumer, m) then
        return m;
      end if;
    end loop;
    last_seen := page[cardinality(page)];
    page_size := later_page_size;
  end loop;

  -- With nothing to tell, there is time to forget the messages that are gone.
  perform pgaq_private.sweep_notices(cb, q, consumer);
  return null;
end $$;

-- Makes it this transaction's task to tell a callback of a message, if that is news and nobody else
-- is at it. The callback must be able to dequeue the message on another connection, so its row is
-- not locked. An advisory lock keeps the other runners away, and the notice counts on commit.
create or replace function pgaq_private.claim_notice(
  cb pgaq_private.callbacks, q pgaq_private.queues, consumer text, m pgaq.message
) returns boolean language plpgsql as $$
begin
  if not pgaq_private.is_news(cb.id, m) then
    return false;
  elsif not pg_try_advisory_xact_lock(pgaq_private.notice_lock(cb.id, m.id)) then
    return false;
  -- Another runner may have finished with it just before the lock was ours.
  elsif not pgaq_private.is_news(cb.id, m)
    or pgaq_gate.look(q.name, 1, consumer, m.id, null, null, null) = '{}'
  then
    return false;
  end if;

  -- Under an old snapshot that second look sees nothing new, but this then raises 40001.
  insert into pgaq_private.callback_notices (callback_id, message_id, attempt)
  values (cb.id, m.id, m.attempt)
  on conflict (callback_id, message_id) do update set attempt = excluded.attempt, again_at = null;
  return true;
end $$;

-- Whether a callback has not been told of this attempt, or is due to be told again after a failure.
-- It is volatile, so that each call has a new snapshot.
create or replace function pgaq_private.is_news(callback int, m pgaq.message)
returns boolean language plpgsql as $$
begin
  return not exists (
    select from pgaq_private.callback_notices n
    where n.callback_id = callback and n.message_id = m.id and n.attempt = m.attempt
      and (n.again_at is null or n.again_at > clock_timestamp()));
end $$;

-- Deletes a callback's notices of messages that have left its lane.
create or replace function pgaq_private.sweep_notices(
  cb pgaq_private.callbacks, q pgaq_private.queues, consumer text
) returns void language plpgsql as $$
declare
  lane constant int := (pgaq_private.consumer_named(q, consumer)).lane;
begin
  delete from pgaq_private.callback_notices where ctid = any(array(
    select n.ctid from pgaq_private.callback_notices n
    where n.callback_id = cb.id
      and not exists (select from pgaq_store.find(q, lane, array[n.message_id]))
    for update skip locked));
end $$;
