create or replace function pgaq.redrive(
  queue text, ids bigint[] default null, consumer text default null, reason text default null,
  error_like text default null, correlation text default null
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  e pgaq_private.queues;
  raised pgaq_private.delivery[];
  total bigint := 0;
begin
  if reason not in ('max_attempts', 'expired', 'rejected', 'given_up', 'dependency') then
    raise exception 'queue "%": no message dies for the reason "%"', queue, reason
      using errcode = 'AQ006', hint = 'The reasons are max_attempts, expired, rejected, given_up and dependency.';
  end if;
  perform pgaq_private.move_dead(q);

  for e in select * from pgaq_private.exception_queues_of(q) loop
    raised := '{}';
    loop
      raised := pgaq_store.take_dead_letters(e, q, raised[cardinality(raised)], ids, consumer, reason, error_like, correlation);
      exit when raised is null;
      total := total + cardinality(raised);
      if q.kind = 'ring' then
        perform pgaq_private.ring_redrive(q, raised);
      else
        perform pgaq_store.put_rows(q, array(select pgaq_private.as_redriven(q, d) from unnest(raised) d));
      end if;
    end loop;
  end loop;
  perform pgaq_private.wake(q.id) where total > 0;
  return total;
end $$;
comment on function pgaq.redrive is 'Sends dead letters back to the consumer that they died with, with all their attempts restored';

-- A dead letter as it goes back to q: same id, place and properties, and a clean record.
create or replace function pgaq_private.as_redriven(q pgaq_private.queues, d pgaq_private.delivery) returns pgaq_private.delivery
language plpgsql as $$
begin
  delete from pgaq_private.failures where message_id = d.id and queue_id = q.id and consumer is not distinct from (d.death).consumer;
  delete from pgaq_private.dependencies where message_id = d.id and lost;
  d.lane := (pgaq_private.consumer_named(q, (d.death).consumer, routes_too => true)).lane;
  d.gated := d.key is not null or exists (select from pgaq_private.dependencies where message_id = d.id);
  select 0, nextval('pgaq_private.rewrites'), clock_timestamp(), clock_timestamp() + (d.death).lifetime,
    null::timestamptz, null::int, null::pgaq_private.death
  into d.failures, d.delivery, d.due, d.expires_at, d.leased_until, d.died_in, d.death;
  return d;
end $$;
