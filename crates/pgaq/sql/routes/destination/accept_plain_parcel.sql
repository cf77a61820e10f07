-- The fast path of pgaq_gate.accept_parcel, as pgaq_gate.enqueue_plain is of an enqueue. Gives
-- false, and stores nothing, if the queue or some message needs the general path.
create or replace function pgaq_gate.accept_plain_parcel(
  queue text, ids bigint[], source text,
  payloads jsonb[], priorities int[], correlations text[], headers jsonb[]
) returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
  size constant int := cardinality(ids);
  is_complete constant boolean :=
    array[cardinality(payloads), cardinality(priorities)] = array[size, size]
    and array_position(payloads, null) is null
    and array_position(priorities, null) is null;
begin
  if q.plain_in is null or size > pgaq_gate.limit_of('batch_size') or not is_complete then
    return false;
  end if;

  -- A small payload that comes alone is within every limit, so only the others are checked.
  perform pgaq_private.check_content(queue, m.payload, null, m.correlation, m.headers)
  from (
    select * from (
      select unnest(payloads) as payload, unnest(correlations) as correlation,
        unnest(headers) as headers) every_message
    where pgaq_private.is_small(payload) is not true
      or num_nonnulls(correlation, every_message.headers) > 0) m;

  perform pgaq_store.put_batch(q, payloads,
    priorities => priorities, correlations => correlations, all_headers => headers,
    original_ids => ids, original_queue => source);
  perform pgaq_private.wake(q.id);
  return true;
exception when sqlstate 'AQ006' or sqlstate 'AQ007' then
  -- Some message is not valid, or is past a limit. The general path finds out which.
  return false;
end $$;
