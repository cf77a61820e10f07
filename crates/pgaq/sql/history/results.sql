-- Refuses a result or a progress report that would be too large or too deep for a payload.
create or replace function pgaq_private.check_report(queue text, report jsonb)
returns void language plpgsql stable as $$
begin
  perform pgaq_private.check_content(queue, report, null, null, null);
end $$;

-- For a worker that keeps a result until it acks a whole batch, which one bad result would fail.
create or replace function pgaq_gate.check_result(queue text, result jsonb)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
begin
  if q.history > interval '0' then
    perform pgaq_private.check_report(queue, result);
  end if;
end $$;

-- Checks the results of a batch, and maps each receipt that has one to it. Without history there is
-- nowhere to keep them, and it gives null.
create or replace function pgaq_private.by_receipt(
  q pgaq_private.queues, receipts text[], results jsonb[]
) returns jsonb language plpgsql stable as $$
begin
  if cardinality(results) <> coalesce(cardinality(receipts), 0) then
    raise exception 'queue "%": there are % results for % receipts',
      q.name, cardinality(results), coalesce(cardinality(receipts), 0)
      using errcode = 'AQ006', hint = 'Pass a result, or a null, for each receipt.';
  elsif q.history = interval '0' then
    return null;
  end if;
  perform pgaq_private.check_report(q.name, result) from unnest(results) result
  where not pgaq_private.is_small(result);
  return (
    select jsonb_object_agg(receipt, result) from unnest(receipts, results) given (receipt, result)
    where receipt is not null and result is not null);
end $$;

-- The results of these receipts, in their order, from such a map.
create or replace function pgaq_private.results_for(receipts text[], results jsonb)
returns jsonb[] language plpgsql immutable strict as $$
begin
  return array(select results -> receipt from unnest(receipts) receipt);
end $$;
