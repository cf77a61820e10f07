-- A message that names its recipients is for them alone, so a replay must leave it out. Its rows
-- do not say so, and a column for that would be copied by every rewrite in every queue.

create or replace function pgaq_private.note_addressed(
  q pgaq_private.queues, ids bigint[], messages pgaq.new_message[]
) returns void language plpgsql as $$
begin
  insert into pgaq_private.addressed (message_id, queue_id)
  select m.id, q.id from unnest(ids, messages) m (id)
  where m.id is not null and m.recipients <> '{}';
end $$;

create or replace function pgaq_private.was_addressed(id bigint)
returns boolean language sql stable as $$
  select exists (select from pgaq_private.addressed where message_id = id)
$$;

-- Forgets some messages that are neither pending, dead nor retained, and says how many.
create or replace function pgaq_private.sweep_addressed()
returns bigint language plpgsql as $$
declare
  start constant bigint := (
    select pgaq_private.sweep_start(min(message_id), max(message_id)) from pgaq_private.addressed);
  swept bigint;
begin
  with sample as materialized (
    select queue_id, array_agg(message_id) as ids
    from (
      select * from pgaq_private.addressed
      where message_id >= start order by message_id limit pgaq_private.sweep_size()) a
    group by queue_id
  )
  delete from pgaq_private.addressed where ctid = any(array(
    select ctid from pgaq_private.addressed where message_id = any(array(
      select unnest(pgaq_private.unretained_among(queue_id, ids)) from sample
      except
      select unnest(pgaq_private.unprocessed_among(queue_id, ids)) from sample))
    for update skip locked));
  get diagnostics swept = row_count;
  return swept;
end $$;

-- Those of these messages of a queue that no consumer has processed and retains.
create or replace function pgaq_private.unretained_among(queue_id int, ids bigint[])
returns bigint[] language plpgsql stable as $$
declare
  q pgaq_private.queues;
  the_lane int;
begin
  select * into q from pgaq_private.queues where id = queue_id;
  if found then
    for the_lane in select c.lane from pgaq_private.consumers_of(q) c loop
      ids := pgaq_store.missing_from(q, -the_lane, ids, null);
    end loop;
  end if;
  return ids;
end $$;
