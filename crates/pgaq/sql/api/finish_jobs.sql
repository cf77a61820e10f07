create or replace function pgaq.finish_jobs(queue text, outcomes jsonb) returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  -- The calls below count as the owner's, which is safe because this checks the caller's right.
  q constant pgaq_private.queues := pgaq_gate.open_for_receipts(queue);
  -- A delay may come from a payload or a remote server. To refuse it would fail the other jobs too.
  century constant numeric := 100 * 365 * 86400::numeric;
  -- Whole groups can make a batch larger than one call takes.
  largest_call constant int := pgaq_gate.limit_of('batch_size');
  receipts text[];
  results jsonb;
  alike record;
begin
  if jsonb_typeof(outcomes) is distinct from 'array' then
    raise exception 'queue "%": the outcomes are not a JSON array', queue
      using errcode = 'AQ006', hint = 'Pass an array with an object for each job.';
  end if;

  -- One job that is done, as at the end of most transactions, needs no sorting.
  if jsonb_array_length(outcomes) = 1 and jsonb_typeof(outcomes -> 0) = 'object'
    and coalesce(outcomes -> 0 ->> 'action', 'done') = 'done' and q.lane is not null
  then
    receipts := array[outcomes -> 0 ->> 'receipt'];
    if outcomes -> 0 -> 'result' <> 'null' then
      results := pgaq_private.by_receipt(q, receipts, array[outcomes -> 0 -> 'result']);
    end if;
    receipts := pgaq_private.checked_receipts(
      q, receipts, coalesce(pgaq_store.acknowledge(q, q.lane, receipts, results), '{}'));
    if cardinality(receipts) = 1 then
      return next receipts[1];
    end if;
    return;
  end if;

  for alike in
    select coalesce(o.action, 'done') as action, o.error, o.delay,
      array_agg(o.receipt) as receipts,
      case when count(o.result) > 0 then array_agg(o.result) end as results
    from rows from (jsonb_to_recordset(outcomes)
      as (receipt text, action text, error text, delay numeric, result jsonb)) with ordinality o
    group by 1, 2, 3, (o.ordinality - 1) / largest_call
  loop
    if alike.action = 'done' then
      return query select * from pgaq.ack_batch(queue, alike.receipts, alike.results);
    else
      return query select * from pgaq.nack_batch(queue, alike.receipts, alike.error,
        -- Nothing dies in an exception queue.
        case when alike.action = 'give_up' and q.kind = 'exception' then 'retry'
          else alike.action end,
        case when alike.delay is not null
          then make_interval(secs => least(greatest(alike.delay, 0), century)) end);
    end if;
  end loop;
end $$;

comment on function pgaq.finish_jobs is $doc$
For a worker: gives each of any number of held or leased messages its outcome.

`outcomes` is an array of objects with these fields, of which only the first is required:

- `receipt`: the message's.
- `action`: `done`, which is the default, or one of those of `nack`: `retry`, `snooze`, `give_up`.
  In an exception queue, `give_up` counts as `retry`.
- `result`: for `done`, as for `ack`.
- `error`, `delay`: as for `nack`. The delay is in seconds, and counts as between 0 and a century.

It returns the receipts that were still valid, and needs the `dequeue` right.
$doc$;
