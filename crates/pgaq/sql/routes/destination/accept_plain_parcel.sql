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
    and array_position(payloads, null) is null and array_position(priorities, null) is null;
  largest int;
  packed bigint[];
begin
  if coalesce(q.plain_in, q.plain_ring) is null or not is_complete
    or size > pgaq_gate.limit_of('batch_size')
  then
    return false;
  end if;

  largest := pgaq_private.check_payloads(queue, payloads);
  if array_remove(correlations, null) <> '{}' or array_remove(headers, null) <> '{}' then
    perform pgaq_private.check_content(queue, null, null, m.correlation, m.headers)
    from (select unnest(correlations) as correlation, unnest(headers) as headers) m
    where num_nonnulls(m.correlation, m.headers) > 0;
  end if;

  -- The messages of a ring's pack share their correlation and headers.
  if q.plain_ring is not null then
    if array_remove(correlations, correlations[1]) = '{}'
      and array_remove(headers::text[], headers[1]::text) = '{}'
    then
      packed := pgaq_private.ring_put_batch(
        q, payloads, largest, correlations[1], headers[1], '0', ids, source);
    end if;
    return packed is not null;
  end if;
  perform pgaq_store.put_batch(q, payloads,
    priorities => priorities, correlations => correlations, all_headers => headers,
    original_ids => ids, original_queue => source);
  perform pgaq_private.wake(q.id);
  return true;
exception when sqlstate 'AQ006' or sqlstate 'AQ007' or sqlstate 'AQ201' then
  -- Some message is not valid, is past a limit or has no room. The general path finds out which.
  return false;
end $$;
