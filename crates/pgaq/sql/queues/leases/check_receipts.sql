-- Gives the `valid` receipts back, after checking that the others among those `given` were at least
-- this queue's. A receipt whose lane a purge or an unsubscribe has given up is merely out of date.
--
-- A worker stops a job whose receipt is refused. So this is when a cancelled job frees its key.
create or replace function pgaq_private.checked_receipts(
  q pgaq_private.queues, given text[], valid text[]
) returns text[] language plpgsql as $$
declare
  bad record;
begin
  if cardinality(valid) = cardinality(given) then
    return valid;
  end if;

  select r as receipt into bad from unnest(given) r
  where pgaq_private.is_receipt(r) is not true limit 1;
  if found then
    raise exception 'queue "%": % is no receipt', q.name, quote_nullable(left(bad.receipt, 100))
      using errcode = 'AQ006', hint = 'Pass the receipt that lease or hold gave.';
  end if;

  select l.lane into bad
  from (select distinct pgaq_private.receipt_part(r, 'lane') from unnest(given) r) l (lane)
  where l.lane not in (select c.lane::text from pgaq_private.consumers_of(q) c)
    and l.lane in (
      select lane::text from pgaq_private.queues union all
      select lane::text from pgaq_private.consumers)
  limit 1;
  if found then
    raise exception 'queue "%": a receipt is of another queue', q.name
      using errcode = 'AQ006', hint = 'Name the queue that the message was taken from.';
  end if;

  perform pgaq_store.release_cancelled(q, l.lane, l.batch)
  from pgaq_private.by_lane(q, array(select unnest(given) except select unnest(valid))) l;
  return valid;
end $$;
