-- The queue that an Oracle name means, if the caller has some right on it. All schemas share one
-- namespace, but a queue that was created under one schema's name does not answer to another's.
create or replace function pgaq_oracle.open_queue(written text)
returns pgaq_oracle.queue
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  parts constant text[] := case
    when pgaq_oracle.is_simple_name(written) then array[null, lower(written)]
    else pgaq_oracle.name_parts(written)
  end;
  native_name constant text := pgaq_oracle.native_bare_name(parts[2]);
  q pgaq_oracle.queue;
begin
  select id, name, kind, payload_type, multiple_consumers, grouped, enqueue_enabled, dequeue_enabled
  into q
  from pgaq_private.queues where name = native_name and pgaq_private.may(rights, 'any');

  if not found then
    if exists (select from pgaq_private.queues where name = native_name) then
      perform pgaq_private.open_queue(native_name, 'any');  -- It raises the usual lack of a right.
    end if;
  elsif parts[1] is null then
    return q;  -- Kept apart from the next test, which is a query.
  elsif not exists (
    select from pgaq_oracle.queue_owners where queue_id = q.id and owner <> parts[1])
  then
    return q;
  end if;
  perform pgaq_oracle.fail(24010, format('queue %s does not exist', pgaq_oracle.excerpt(written)),
    'all_queues lists the queues and their owners. A name in mixed case needs double quotes.');
  return null;
end $$;

create or replace function pgaq_oracle.require_multiple_consumers(q pgaq_oracle.queue)
returns void language plpgsql as $$
begin
  if not q.multiple_consumers then
    perform pgaq_oracle.fail(24039, format('queue "%s" has a single consumer', q.name),
      'Name no consumer, or create its queue table with multiple_consumers => true.');
  end if;
end $$;
