create or replace function pgaq.pause_queue(
  queue text, until timestamptz, consumer text default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  consumer_id constant int :=
    case when consumer is not null then (pgaq_private.consumer_named(q, consumer)).id end;
begin
  if not isfinite(until) then
    raise exception 'queue "%": a pause cannot last until %', queue, until
      using errcode = 'AQ006', hint = 'Give a time, or use pgaq.stop_queue.';
  elsif not pgaq_private.reads_committed() then
    perform pgaq_private.require_current(q);
  end if;

  if until is null then
    perform pgaq_private.end_pauses(q.id, consumer_id);
  elsif until > clock_timestamp() then
    perform pgaq_private.add_pause(q.id, consumer_id, until);
  end if;
end $$;

comment on function pgaq.pause_queue is $doc$
Has a queue or ring deliver nothing until a given time, as for a provider's "retry after".

Takes come back empty meanwhile, and raise no error. Enqueues, routes and messages that are running
go on. The pause begins when the caller commits.

It applies to the named `consumer`, or else to all. Of several pauses, the latest end counts, so a
time that has passed changes nothing. A null `until` ends the pauses of that consumer, or with no
name all of them.

Needs the `dequeue` or the `manage` right.
$doc$;
