-- The ids, with null for each message whose dedup_key was used within the queue's window, or
-- earlier in this batch.
--
-- An enqueue waits for an open transaction that used the same key, to learn whether that one
-- counts. If its snapshot is too old to show the use of a key, ON CONFLICT raises 40001.
create or replace function pgaq_private.deduplicate(
  q pgaq_private.queues, ids bigint[], messages pgaq.new_message[]
) returns bigint[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  kept bigint[];
begin
  with given as (
    select m.id, m.dedup_key, m.ordinality
    from rows from (unnest(ids), unnest(messages)) with ordinality m (id)
  ), first_of_key as (
    select dedup_key, min(id) as id from given
    where dedup_key is not null and id is not null group by dedup_key
  ), claimed as (
    -- NOT EXISTS spares a known duplicate the row lock that ON CONFLICT would take. The keys are
    -- claimed in order, so that two batches cannot deadlock.
    insert into pgaq_private.dedup_keys as used (queue_id, key, until)
    select q.id, f.dedup_key, clock + q.dedup_window from first_of_key f
    where not exists (
      select from pgaq_private.dedup_keys k
      where k.queue_id = q.id and k.key = f.dedup_key and k.until > clock)
    order by f.dedup_key
    on conflict (queue_id, key) do update set until = excluded.until where used.until <= clock
    returning key
  ), winners as (
    select f.id from first_of_key f join claimed on claimed.key = f.dedup_key
  )
  select array_agg(
    case when g.dedup_key is null or g.id in (select id from winners) then g.id end
    order by g.ordinality)
  into kept from given g;
  return kept;
end $$;

-- Deletes keys whose window has passed.
create or replace function pgaq_private.sweep_dedup_keys()
returns bigint language plpgsql as $$
declare
  max_rows constant int := 10000;
  swept bigint;
begin
  delete from pgaq_private.dedup_keys where ctid = any(array(
    select ctid from pgaq_private.dedup_keys
    where until < now() order by until limit max_rows for update skip locked));
  get diagnostics swept = row_count;
  return swept;
end $$;
