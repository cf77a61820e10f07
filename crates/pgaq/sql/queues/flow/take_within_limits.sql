-- The take of a queue with flow control. Each limit can only make the batch smaller.
create or replace function pgaq_private.take_within_limits(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, mode text, id bigint,
  correlation text, duration interval, will_wait boolean
) returns pgaq.message[] language plpgsql as $$
declare
  reserved record;
  taken pgaq.message[];
begin
  if q.rate_limit is null then
    return pgaq_private.take_allowed(q, c, batch_size, mode, id, correlation, duration, will_wait);
  end if;

  -- 1. Reserve deliveries.
  reserved := pgaq_private.reserve_deliveries(q, c, batch_size);
  if reserved.granted = 0 then
    return null;
  end if;

  -- 2. Take. Under an old snapshot conflicts are routine, and must not use up the rate.
  if pgaq_private.reads_committed() then
    taken := pgaq_private.take_allowed(
      q, c, reserved.granted, mode, id, correlation, duration, will_wait);
  else
    begin
      taken := pgaq_private.take_allowed(
        q, c, reserved.granted, mode, id, correlation, duration, will_wait);
    exception when serialization_failure then
      perform pgaq_private.settle_deliveries(q, c, reserved.granted, reserved.at_ms, 0);
      raise;
    end;
  end if;

  -- 3. Give back the rest.
  perform pgaq_private.settle_deliveries(
    q, c, reserved.granted, reserved.at_ms, coalesce(cardinality(taken), 0));
  return taken;
end $$;

-- Takes as many messages as the rate allows.
create or replace function pgaq_private.take_allowed(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, mode text, id bigint,
  correlation text, duration interval, will_wait boolean
) returns pgaq.message[] language plpgsql as $$
begin
  -- A second take would have to pass the limits too, so the dead are fetched before the first.
  if q.takes_dead then
    perform pgaq_private.collect_dead(q);
  end if;
  if c.compiled_transformation is not null then
    return pgaq_private.take_transformed(
      q, c, batch_size, mode, id, correlation, duration, will_wait);
  end if;
  return pgaq_private.take_or_charge_nothing(
    q, c.lane, batch_size, mode, id, correlation, duration, will_wait);
end $$;
