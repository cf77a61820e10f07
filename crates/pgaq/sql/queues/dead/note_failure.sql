-- Keeps the text of a failed attempt, if there is one, for pgaq.errors and the dead letter.
create or replace function pgaq_private.note_failure(
  queue_id int, consumer text, id bigint, error text
) returns void language sql as $$
  insert into pgaq_private.failures (message_id, queue_id, consumer, error)
  select id, queue_id, consumer, pgaq_private.error_text(error)
  where error is not null
$$;
