-- Keeps the text of a failed attempt, if there is one, for pgaq.errors and the dead letter.
create or replace function pgaq_private.note_failure(
  queue_id int, consumer text, id bigint, error text
) returns void language sql as $$
  insert into pgaq_private.failures (message_id, queue_id, consumer, error)
  select id, queue_id, consumer, pgaq_private.error_text(error)
  where error is not null
$$;

-- Deletes the errors of messages that have been processed or removed.
create or replace function pgaq_private.sweep_errors()
returns bigint language plpgsql as $$
declare
  -- An error can be read for this long, whatever becomes of its message.
  grace constant interval := interval '1 minute';
  start constant bigint :=
    (select pgaq_private.sweep_start(min(message_id), max(message_id)) from pgaq_private.failures);
  swept bigint;
begin
  with sample as materialized (
    select ctid as tid, * from pgaq_private.failures
    where message_id >= start order by message_id limit pgaq_private.sweep_size()
  ), needed as materialized (
    select queue_id,
      unnest(pgaq_private.unprocessed_among(queue_id, array_agg(distinct message_id)))
    from sample group by queue_id
  )
  delete from pgaq_private.failures where ctid = any(array(
    select ctid from pgaq_private.failures where ctid = any(array(
      select tid from sample
      where failed_at < now() - grace and (queue_id, message_id) not in (select * from needed)))
    for update skip locked));
  get diagnostics swept = row_count;
  return swept;
end $$;
