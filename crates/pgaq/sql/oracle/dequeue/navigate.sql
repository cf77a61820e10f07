-- Where a dequeue starts, or null for the head of the queue.
--
-- In Oracle NEXT_MESSAGE goes on in an open cursor. Here only BROWSE and LOCKED have a place to go
-- on from, since a removing dequeue always takes the head. So changing the consumer or correlation
-- is harmless, and is refused only when the caller has set `navigation` to go on.
create or replace function pgaq_oracle.navigate(
  q pgaq_oracle.queue, options dbms_aq.dequeue_options_t
) returns pgaq_oracle.position language plpgsql as $$
declare
  last constant pgaq_oracle.position :=
    nullif(pgaq_oracle.saved_position(q.id), '')::pgaq_oracle.position;
begin
  if last is null or options.msgid is not null
    or options.navigation in (dbms_aq.first_message(), dbms_aq.first_message_multi_group())
  then
    return null;
  elsif (last.consumer, last.correlation)
    is not distinct from (options.consumer_name, options.correlation)
  then
    return case when pgaq_oracle.leaves_message(options) then last end;
  elsif options.navigation is not null and last.consumer is distinct from options.consumer_name then
    perform pgaq_oracle.fail(25242,
      format('queue "%s": the consumer changed from %s to %s',
        q.name, last.consumer, options.consumer_name),
      'Use navigation FIRST_MESSAGE.');
  elsif options.navigation is not null then
    perform pgaq_oracle.fail(25241,
      format('queue "%s": the correlation changed from %L to %L',
        q.name, last.correlation, options.correlation),
      'Use navigation FIRST_MESSAGE.');
  end if;
  return null;
end $$;

-- Notes what a dequeue asked for and, if it left its `last` message in the queue, where that is.
-- A dequeue by msgid does not move the position.
create or replace function pgaq_oracle.remember_position(
  q pgaq_oracle.queue, options dbms_aq.dequeue_options_t, last pgaq.message
) returns void language plpgsql as $$
declare
  reached constant text := case
    when pgaq_oracle.leaves_message(options)
      then row(options.consumer_name, options.correlation, last.id, last.priority)::text
    when options.consumer_name is not null or options.correlation is not null
      then row(options.consumer_name, options.correlation, null::bigint, null::int)::text
    else ''
  end;
begin
  if options.msgid is null and reached <> pgaq_oracle.saved_position(q.id) then
    perform pgaq_oracle.save_position(q.id, reached);
  end if;
end $$;
